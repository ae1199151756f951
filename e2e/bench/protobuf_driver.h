#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "e2e/bench/driver.h"
#include "e2e/bench/http2_client.h"

namespace skiff::bench {

// Kubernetes ends a watch that falls behind. Like any client, this resumes from the last event.
class ProtobufWatch final : public EventCounter {
 public:
  struct Event {
    std::string_view type;
    std::string_view object;  // Without its envelope.
  };

  ProtobufWatch(Http2Client& http, client::Request request) : http_(http), request_(std::move(request)) {}

  Result<> Open();
  // Waits for more of the stream, which may complete no event. They are valid until the next call.
  Result<std::vector<Event>> NextEvents(Deadline deadline);
  Result<size_t> Next() override;

 private:
  Http2Client& http_;
  client::Request request_;
  std::unique_ptr<Http2Call> call_;
  std::string frames_;
  size_t used_ = 0;  // Of frames_, by the last events.
};

// Speaks as client-go does: protobuf over HTTP/2, but for patches, which are JSON.
class ProtobufDriver final : public Driver {
 public:
  static Result<std::unique_ptr<ProtobufDriver>> Connect(const client::Kubeconfig& config);
  explicit ProtobufDriver(net::HttpClientOptions options) : http_(std::move(options)) {}

  Result<> Send(client::Request request) override;
  Result<std::unique_ptr<EventCounter>> Watch(client::Request request) override;

  Http2Client& http() { return http_; }

 private:
  Http2Client http_;
};

}  // namespace skiff::bench
