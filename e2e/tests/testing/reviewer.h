#pragma once

#include <functional>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "api/json.h"
#include "base/text.h"
#include "net/http/testing/served.h"

namespace skiff::e2e {

// A webhook on loopback, for admission or conversion.
class Reviewer {
 public:
  // From a review's request to its response, whose uid is filled in unless it has one.
  using Decide = std::function<api::JsonObject(const api::Json& request)>;

  explicit Reviewer(Decide decide, std::shared_ptr<const net::TlsContext> tls = net::TestCredentials::Get().serving)
      : decide_(std::move(decide)),
        served_({.tls = std::move(tls), .handle = [this](net::Exchange& e) { Answer(e); }}) {}

  static std::string CaBundle() { return EncodeBase64(net::TestCredentials::Get().authority.certificate); }
  int port() const { return served_.server->port(); }
  // In YAML.
  std::string ClientConfig() const {
    return fmt::format("{{url: 'https://127.0.0.1:{}/', caBundle: '{}'}}", port(), CaBundle());
  }
  size_t connections() const { return served_.server->connections(); }

  std::vector<api::Json> requests() const {
    const std::lock_guard lock(mutex_);
    return requests_;
  }

 private:
  void Answer(net::Exchange& exchange) {
    api::Json review = api::ParseJson(exchange.request().body).value();
    const api::Json request = review.at("request");
    {
      const std::lock_guard lock(mutex_);
      requests_.push_back(request);
    }
    api::JsonObject response = decide_(request);
    response.emplace("uid", request.at("uid"));
    review.as_object()["response"] = std::move(response);
    exchange.Respond({.body = api::JsonText(review)});
  }

  const Decide decide_;
  mutable std::mutex mutex_;
  std::vector<api::Json> requests_;
  net::Served served_;
};

}  // namespace skiff::e2e
