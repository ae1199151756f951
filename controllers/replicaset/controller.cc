#include "controllers/replicaset/controller.h"

#include <memory>
#include <utility>

#include "controllers/replicaset/plan.h"
#include "controllers/runner/controller_ref_manager.h"

namespace skiff::controllers {
namespace {

// A pass looks at all of a ReplicaSet's pods, so it is not made for a binding or for the end of a pod that was leaving.
bool LeavesPodCountsAlone(const Delta& delta) {
  const Object* before = delta.before;
  const Object* after = delta.after;
  if (before == nullptr || !before->Is<core::v1::Pod>() || before->controller() == nullptr) return false;
  if (after == nullptr) return before->terminating;
  return before->owners == after->owners && before->labels == after->labels &&
         IsActivePod(*before) == IsActivePod(*after) && before->pod.ready == after->pod.ready &&
         before->pod.ready_since == after->pod.ready_since;
}

template <typename Set, auto PlanFor>
class ReplicaSetController final : public Controller {
 public:
  explicit ReplicaSetController(const Context& context)
      : cache_(context.cache),
        max_replicas_(context.options.max_replicas),
        ref_manager_(context, api::ResourceOf<Set>(), api::ResourceOf<core::v1::Pod>()) {}

  void Notice(const Delta& delta) override {
    if (!LeavesPodCountsAlone(delta)) ref_manager_.Notice(delta);
  }

  Plan Reconcile(const Key& key, Time now) override {
    const Object* object = cache_.Find(key);
    if (object == nullptr) return {};
    const auto set = object->Decode<Set>();
    ControllerRefManager::Claimed pods = ref_manager_.Claim(*object, ControlledBy(set));
    if (!pods.corrections.empty()) return {.stages = {std::move(pods.corrections)}};
    const bool may_resize = !object->terminating && !cache_.IsNamespaceTerminating(object->namespace_name);
    return PlanFor(set, pods.owned, may_resize, now, max_replicas_);
  }

 private:
  const Cache& cache_;
  const int64_t max_replicas_;
  ControllerRefManager ref_manager_;
};

}  // namespace

std::unique_ptr<Controller> MakeReplicaSetController(const Context& context) {
  return std::make_unique<ReplicaSetController<apps::v1::ReplicaSet, PlanReplicaSet>>(context);
}

std::unique_ptr<Controller> MakeReplicationControllerController(const Context& context) {
  return std::make_unique<ReplicaSetController<core::v1::ReplicationController, PlanReplicationController>>(context);
}

}  // namespace skiff::controllers
