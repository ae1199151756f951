#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>

#include "containers/pod/pod_worker.h"
#include "controllers/runner/controller.h"

namespace skiff::containers {

// Has a PodWorker for each pod that is bound to the node, and removes containers that belong to none.
class PodController final : public controllers::Controller {
 public:
  PodController(controllers::Context context, NodeState& node);

  void Notice(const controllers::Delta& delta) override;
  controllers::Plan Reconcile(const controllers::Key& key, Time now) override;

  // The engine may have news of this pod's containers.
  void Resync(std::string_view uid);
  // It may have news of any, and containers that no pod accounts for.
  void ResyncAll();
  // Once the node is stopping, returns when every worker has ended.
  void Join();

 private:
  struct Assignment {
    controllers::Key key;
    std::shared_ptr<PodWorker> worker;
  };

  controllers::Plan ReconcilePod(const controllers::Key& key);
  void StartWorker(const controllers::Key& key, const std::shared_ptr<const core::v1::Pod>& pod);
  kubelet::NodeRoom RoomFor(const core::v1::Pod& pod);
  void WakeWorkers();
  Result<> RemoveOrphans();

  const controllers::Context context_;
  NodeState& node_;
  // These two name no object: one stands for all that pods refer to, and the other for the engine's containers.
  const controllers::Key references_key_ = controllers::KeyFor<core::v1::Service>("", "");
  const controllers::Key orphans_key_ = controllers::KeyFor<core::v1::Pod>("", "");
  std::map<std::string, Assignment, std::less<>> assignments_;  // By UID.
  std::set<controllers::Key> resizing_;  // The pods that have asked for room since a pod last changed.
  TaskGroup fibers_;
};

}  // namespace skiff::containers
