#include "containers/node.h"

#include <atomic>
#include <optional>
#include <utility>

#include "base/log.h"
#include "containers/engine/folders.h"
#include "containers/engine/stats_provider.h"
#include "containers/node_controllers.h"
#include "containers/streaming/logs.h"
#include "containers/streaming/port_forward.h"
#include "containers/streaming/remote_command.h"

namespace skiff::containers {
namespace {

class EngineNode final : public Node {
 public:
  EngineNode(NodeOptions options, Runtime runtime, Timer& timer)
      : options_(std::move(options)), runtime_(std::move(runtime)), timer_(timer) {}
  ~EngineNode() override { Stop(); }

  void Start(client::Client& client, const Clock& clock) override {
    clock_ = &clock;
    loop_.emplace().Spawn([this, &client, &clock] {
      const NodeControllers running(runtime_, client, clock, timer_, options_.keep_endpoint_slices);
      stop_.Wait();
    });
  }

  void Stop() override {
    if (!loop_) return;
    stop_.Notify();
    loop_.reset();
    clock_ = nullptr;
    if (!options_.remove_on_exit) return;
    if (const Result<int> removed = runtime_.RemoveEverything(); !removed.ok()) {
      log::Warning("containers labelled {}={} are left: {}", kClusterLabel, options_.cluster_id,
                   removed.error().message);
    }
    if (const Result<> removed = RemoveFolder(runtime_, runtime_.volumes_folder()); !removed.ok())
      log::Warning("{}", removed.error().message);
  }

  Result<std::unique_ptr<client::LogStream>> OpenLog(const core::v1::Pod& pod,
                                                     const client::LogOptions& options) override {
    return OpenContainerLog(runtime_, pod, options);
  }

  Result<> Connect(const core::v1::Pod& pod, std::string_view subresource, net::Exchange& exchange) override {
    if (subresource == "portforward") return ServePortForward(runtime_.SocketsOf(pod.metadata().uid()), exchange);
    return ServeRemoteCommand(runtime_, pod, subresource == "attach", exchange);
  }

  std::optional<metrics::v1beta1::PodMetrics> Usage(const core::v1::Pod& pod) override {
    const Clock* clock = clock_;
    return clock != nullptr ? stats_.Usage(pod, clock->Now()) : std::nullopt;
  }

  net::SocketSource PodNetwork() override { return runtime_.SocketsOf(kGateway); }

 private:
  const NodeOptions options_;
  const Runtime runtime_;
  Timer& timer_;
  StatsProvider stats_{runtime_};
  std::atomic<const Clock*> clock_ = nullptr;
  Signal stop_;
  std::optional<Loop> loop_;
};

}  // namespace

Result<std::unique_ptr<Node>> Node::Create(NodeOptions options, Timer& timer) {
  Runtime runtime = SKIFF_TRY(Runtime::Open(options));
  return std::make_unique<EngineNode>(std::move(options), std::move(runtime), timer);
}

Result<int> RemoveContainers(const NodeOptions& options) {
  return SKIFF_TRY(Runtime::Open(options)).RemoveEverything();
}

Result<> RemoveProvisionedVolumes(const NodeOptions& options) {
  const Runtime runtime = SKIFF_TRY(Runtime::Open(options));
  return RemoveFolder(runtime, runtime.volumes_folder());
}

}  // namespace skiff::containers
