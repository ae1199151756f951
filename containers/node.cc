#include "containers/node.h"

#include <atomic>
#include <optional>
#include <utility>

#include "base/log.h"
#include "containers/logs.h"
#include "containers/meter.h"
#include "containers/streaming/port_forward.h"
#include "containers/streaming/remote_command.h"
#include "containers/supervisor.h"

namespace skiff::containers {
namespace {

class EngineNode final : public Node {
 public:
  EngineNode(NodeOptions options, Site site) : options_(std::move(options)), site_(std::move(site)) {}
  ~EngineNode() override { Stop(); }

  void Start(client::Client& client, const Clock& clock) override {
    clock_ = &clock;
    loop_.emplace().Spawn([this, &client, &clock] {
      const Supervisor supervisor(site_, client, clock);
      stop_.Wait();
    });
  }

  void Stop() override {
    if (!loop_) return;
    stop_.Notify();
    loop_.reset();
    clock_ = nullptr;
    if (!options_.remove_on_exit) return;
    if (const Result<int> removed = site_.RemoveEverything(); !removed.ok()) {
      log::Warning("containers labelled {}={} are left: {}", kClusterLabel, options_.cluster_id,
                   removed.error().message);
    }
  }

  Result<std::unique_ptr<client::LogStream>> OpenLog(const core::v1::Pod& pod,
                                                     const client::LogOptions& options) override {
    return OpenContainerLog(site_, pod, options);
  }

  Result<> Connect(const core::v1::Pod& pod, std::string_view subresource, net::Exchange& exchange) override {
    if (subresource == "portforward") return ServePortForward(site_.SocketsOf(pod.metadata().uid()), exchange);
    return ServeRemoteCommand(site_, pod, subresource == "attach", exchange);
  }

  std::optional<metrics::v1beta1::PodMetrics> Usage(const core::v1::Pod& pod) override {
    const Clock* clock = clock_;
    return clock != nullptr ? meter_.Usage(pod, clock->Now()) : std::nullopt;
  }

 private:
  const NodeOptions options_;
  const Site site_;
  Meter meter_{site_};
  std::atomic<const Clock*> clock_ = nullptr;
  Signal stop_;
  std::optional<Loop> loop_;
};

}  // namespace

Result<std::unique_ptr<Node>> Node::Create(NodeOptions options) {
  Site site = SKIFF_TRY(Site::Open(options));
  return std::make_unique<EngineNode>(std::move(options), std::move(site));
}

Result<int> RemoveContainers(const NodeOptions& options) { return SKIFF_TRY(Site::Open(options)).RemoveEverything(); }

}  // namespace skiff::containers
