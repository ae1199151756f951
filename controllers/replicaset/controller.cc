#include "controllers/replicaset/controller.h"

#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "api/wire.h"
#include "controllers/replicaset/plan.h"
#include "controllers/runner/controller_ref_manager.h"
#include "controllers/runner/revisits.h"

namespace skiff::controllers {
namespace {

// No pass is needed for a binding or for the end of a pod that was leaving.
bool LeavesPodCountsAlone(const Delta& delta) {
  const Object* before = delta.before;
  const Object* after = delta.after;
  if (before == nullptr || !before->Is<core::v1::Pod>() || before->controller() == nullptr) return false;
  if (after == nullptr) return before->terminating;
  return before->owners == after->owners && before->labels == after->labels &&
         IsActivePod(*before) == IsActivePod(*after) && before->pod.ready == after->pod.ready &&
         before->pod.ready_since == after->pod.ready_since;
}

template <typename Set>
class ReplicaSetController final : public Controller {
 public:
  explicit ReplicaSetController(const Context& context)
      : cache_(context.cache),
        max_replicas_(context.options.max_replicas),
        ref_manager_(context, api::ResourceOf<Set>(), api::ResourceOf<core::v1::Pod>()) {}

  void Notice(const Delta& delta) override {
    if (delta.object().Is<Set>()) NoticeSet(delta);
    if (delta.object().Is<core::v1::Pod>()) NoticePod(delta);
    if (!LeavesPodCountsAlone(delta)) ref_manager_.Notice(delta);
  }

  Plan Reconcile(const Key& key, Time now) override {
    const Object* object = cache_.Find(key);
    if (object == nullptr) return {};
    const auto set = object->Decode<Set>();
    const auto [slot, is_new] = memories_.try_emplace(set.metadata().uid(), set);
    Memory& memory = slot->second;
    if (is_new) {
      for (const Object* dependent : cache_.DependentsOf(object->uid)) {
        if (dependent->Is<core::v1::Pod>() && dependent->controller() && dependent->controller()->uid == object->uid)
          memory.revisits.Touch(dependent);
      }
    }

    const std::vector<const Object*> due = memory.revisits.Due(now);
    ControllerRefManager::Claimed pods = ref_manager_.Claim(*object, ControlledBy(set), {due.begin(), due.end()});
    if (!pods.corrections.empty()) return {.stages = {std::move(pods.corrections)}};
    for (const Object* pod : due) memory.Forget(pod);
    for (const Object* pod : pods.owned) memory.revisits.Set(pod, memory.tally.Add(*pod, now));

    const bool may_resize = !object->terminating && !cache_.IsNamespaceTerminating(object->namespace_name);
    Plan plan = PlanReplicas(set, memory.tally, may_resize, now, max_replicas_);
    if (cache_.DependentsOf(object->uid).size() <= kMaxPodsToRecount) memories_.erase(slot);
    return plan;
  }

 private:
  // Counting so few again costs less than a write, so a small set keeps no memory.
  static constexpr size_t kMaxPodsToRecount = 32;

  // A pod is claimed and counted when it changes, and not in every pass.
  struct Memory {
    explicit Memory(const Set& set) : tally(set.spec()) {}

    void Forget(const Object* pod) {
      tally.Remove(pod);
      revisits.Set(pod, std::nullopt);
    }

    ReplicaTally tally;
    Revisits<const Object*> revisits;
  };

  // All of the spec but its replicas may bear on how a pod counts.
  void NoticeSet(const Delta& delta) {
    const auto rules = [](const Object& set) {
      return api::wire::Replace(SpecBytes(set), apps::v1::ReplicaSetSpec::kReplicasFieldNumber, "");
    };
    if (delta.before && (!delta.after || rules(*delta.before) != rules(*delta.after)))
      memories_.erase(std::string(delta.before->uid));
  }

  void NoticePod(const Delta& delta) {
    if (Memory* memory = MemoryOfController(delta.before)) memory->Forget(&delta.object());
    if (Memory* memory = MemoryOfController(delta.after)) memory->revisits.Touch(delta.after);
  }

  Memory* MemoryOfController(const Object* pod) {
    const auto found = pod && pod->controller() ? memories_.find(pod->controller()->uid) : memories_.end();
    return found == memories_.end() ? nullptr : &found->second;
  }

  const Cache& cache_;
  const int64_t max_replicas_;
  ControllerRefManager ref_manager_;
  std::map<std::string, Memory, std::less<>> memories_;  // By UID.
};

}  // namespace

std::unique_ptr<Controller> MakeReplicaSetController(const Context& context) {
  return std::make_unique<ReplicaSetController<apps::v1::ReplicaSet>>(context);
}

std::unique_ptr<Controller> MakeReplicationControllerController(const Context& context) {
  return std::make_unique<ReplicaSetController<core::v1::ReplicationController>>(context);
}

}  // namespace skiff::controllers
