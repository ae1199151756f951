#include "containers/streaming/logs.h"

#include <algorithm>
#include <ctime>
#include <string>
#include <utility>

#include "containers/engine/output.h"
#include "containers/pod/references.h"

namespace skiff::containers {
namespace {

// Opened by the first read, because Podman does not answer a request to follow until there is output.
class EngineLog final : public client::LogStream {
 public:
  EngineLog(const Engine& engine, const InspectedContainer& container, net::Fields query)
      : engine_(engine.Within(group_)), id_(container.id), query_(std::move(query)), decoder_(container.tty) {}

  Result<std::string> Read() override {
    Result<std::string> text = ReadSome();
    if (group_->shut_down()) return std::string();
    return text;
  }

  void Cancel() override { group_->Shutdown(); }

 private:
  Result<std::string> ReadSome() {
    if (reply_ == nullptr) reply_ = SKIFF_TRY(engine_.OpenLog(id_, query_));
    while (true) {
      const std::string_view framed = SKIFF_TRY(reply_->Read());
      if (framed.empty()) SKIFF_TRY(decoder_.Finish());
      std::string text = decoder_.TakeAll(framed);
      if (framed.empty() || !text.empty()) return text;
    }
  }

  const std::shared_ptr<net::SocketGroup> group_ = std::make_shared<net::SocketGroup>();
  const Engine engine_;
  const std::string id_;
  const net::Fields query_;
  OutputDecoder decoder_;
  std::unique_ptr<net::HttpReply> reply_;
};

Result<std::string> LoggedRun(const core::v1::Pod& pod, const client::LogOptions& options) {
  const core::v1::ContainerStatus* known = FindContainerStatus(pod, options.container);
  const core::v1::ContainerStatus& status = known != nullptr ? *known : core::v1::ContainerStatus::default_instance();
  const std::string which = fmt::format("container \"{}\" in pod \"{}\"", options.container, pod.metadata().name());
  if (options.previous) {
    if (!status.last_state().has_terminated())
      return Fail(Reason::kBadRequest, "previous terminated {} not found", which);
    return status.last_state().terminated().container_id();
  }
  if (!status.container_id().empty()) return status.container_id();
  const std::string& reason = status.state().waiting().reason();
  return Fail(Reason::kBadRequest, "{} is waiting to start: {}", which, reason.empty() ? "ContainerCreating" : reason);
}

}  // namespace

Result<std::unique_ptr<client::LogStream>> OpenContainerLog(const Runtime& runtime, const core::v1::Pod& pod,
                                                            const client::LogOptions& options) {
  const std::string run = SKIFF_TRY(LoggedRun(pod, options));
  const InspectedContainer container = SKIFF_TRY(runtime.Inspect(pod.metadata().uid(), EngineIdOf(run)));
  net::Fields query;
  if (options.follow && container.running) query.emplace_back("follow", "true");
  if (options.timestamps) query.emplace_back("timestamps", "true");
  if (options.tail_lines) query.emplace_back("tail", std::to_string(*options.tail_lines));
  if (options.since_seconds) {
    const int64_t now = std::time(nullptr);
    query.emplace_back("since", std::to_string(now - std::clamp<int64_t>(*options.since_seconds, 0, now - 1)));
  }
  return std::make_unique<EngineLog>(runtime.engine(), container, std::move(query));
}

}  // namespace skiff::containers
