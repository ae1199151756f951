#pragma once

#include <functional>
#include <utility>

#include "client/client.h"

namespace skiff::lab {

// Hands each request to a function, which may hold it up, alter it or answer it. Watches go straight to the server.
class InterceptedClient final : public client::Client {
 public:
  using Interceptor = std::function<Result<client::Response>(client::Request)>;

  InterceptedClient(client::Client& server, Interceptor intercept)
      : server_(server), intercept_(std::move(intercept)) {}

  Result<client::Response> Do(client::Request request) override { return intercept_(std::move(request)); }
  Result<std::unique_ptr<client::Watch>> OpenWatch(client::Request request) override {
    return server_.OpenWatch(std::move(request));
  }
  Result<std::vector<api::Resource>> Discover() override { return server_.Discover(); }
  Result<std::unique_ptr<client::LogStream>> OpenLog(const std::string& namespace_name, const std::string& pod,
                                                     const client::LogOptions& options) override {
    return server_.OpenLog(namespace_name, pod, options);
  }

 private:
  client::Client& server_;
  const Interceptor intercept_;
};

inline bool IsRead(const client::Request& request) {
  return request.verb == client::Verb::kGet || request.verb == client::Verb::kList;
}

}  // namespace skiff::lab
