#include <algorithm>
#include <utility>
#include <vector>

#include "client/grpc/connection.h"
#include "e2e/bench/driver.h"

namespace skiff::bench {
namespace {

class BatchCounter final : public EventCounter {
 public:
  explicit BatchCounter(std::unique_ptr<client::Watch> watch) : watch_(std::move(watch)) {}

  Result<size_t> Next() override {
    const std::vector<client::WatchEvent> events = SKIFF_TRY(watch_->Next(After(kPatience)));
    if (events.empty()) return Fail(Reason::kTimeout, "a watch has been silent for {} minutes", kPatience.count());
    return std::count_if(events.begin(), events.end(),
                         [](const client::WatchEvent& event) { return event.object != nullptr; });
  }

 private:
  const std::unique_ptr<client::Watch> watch_;
};

class GrpcDriver final : public Driver {
 public:
  explicit GrpcDriver(std::unique_ptr<client::Connection> connection) : connection_(std::move(connection)) {}

  Result<> Send(client::Request request) override {
    SKIFF_TRY(EncodeBodyAs(client::BodyFormat::kWire, request));
    SKIFF_TRY(connection_->client().Do(std::move(request)));
    return {};
  }

  Result<std::unique_ptr<EventCounter>> Watch(client::Request request) override {
    return std::make_unique<BatchCounter>(SKIFF_TRY(connection_->client().OpenWatch(std::move(request))));
  }

 private:
  const std::unique_ptr<client::Connection> connection_;
};

}  // namespace

Result<std::unique_ptr<Driver>> ConnectGrpc(const client::Kubeconfig& config) {
  return std::make_unique<GrpcDriver>(SKIFF_TRY(client::Connect(config, "skiff-bench", {.max_retries = 0})));
}

}  // namespace skiff::bench
