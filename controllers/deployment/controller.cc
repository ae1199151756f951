#include "controllers/deployment/controller.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "api/rollout/revisions.h"
#include "api/wire.h"
#include "controllers/deployment/plan.h"
#include "controllers/runner/controller_ref_manager.h"

namespace skiff::controllers {
namespace {

using apps::v1::ControllerRevision;
using apps::v1::Deployment;
using apps::v1::ReplicaSet;

bool Recreates(const Object& deployment) {
  return api::wire::Dig(SpecBytes(deployment), {apps::v1::DeploymentSpec::kStrategyFieldNumber,
                                                apps::v1::DeploymentStrategy::kTypeFieldNumber}) == "Recreate";
}

bool IsUnfinishedPod(const Object* object) {
  return object != nullptr && object->Is<core::v1::Pod>() && object->pod.phase != Phase::kFinished;
}

class DeploymentController final : public Controller {
 public:
  explicit DeploymentController(const Context& context)
      : context_(context), ref_manager_(context, api::ResourceOf<Deployment>(), api::ResourceOf<ReplicaSet>()) {}

  void Notice(const Delta& delta) override {
    ref_manager_.Notice(delta);
    if (delta.object().Is<ControllerRevision>()) {
      if (const Object* owner = context_.cache.ControllerOf<Deployment>(delta.object()))
        context_.queue.Add(owner->key());
    }
    if (delta.before && delta.before->Is<core::v1::Pod>()) NoticePod(delta);
  }

  Plan Reconcile(const Key& key, Time now) override {
    const Cache& cache = context_.cache;
    const Object* object = cache.Find(key);
    if (object == nullptr) return {};
    DeploymentState state{.deployment = api::Decode<Deployment>(*object->bytes)};
    ControllerRefManager::Claimed sets = ref_manager_.Claim(*object, ControlledBy(state.deployment));
    if (!sets.corrections.empty()) return {.stages = {std::move(sets.corrections)}};

    for (const Object* set : sets.owned) state.sets.push_back(set->Decode<ReplicaSet>());
    const std::string_view home = key.namespace_name();
    if (const Object* saved = cache.Find(KeyFor<ControllerRevision>(home, api::SavedRevisionName(key.name())))) {
      state.saved = saved->Decode<ControllerRevision>();
    }
    state.fixes = context_.options.fixes && api::FixesApply(state.deployment.metadata());
    state.leaving = object->terminating || cache.IsNamespaceTerminating(home);
    state.is_set_name_taken = [&cache, home](std::string_view name) {
      return cache.Find(KeyFor<ReplicaSet>(home, name)) != nullptr;
    };
    state.has_unfinished_pods = [&cache](const ReplicaSet& set) {
      const Cache::Objects& dependents = cache.DependentsOf(set.metadata().uid());
      return std::any_of(dependents.begin(), dependents.end(), IsUnfinishedPod);
    };
    return PlanDeployment(std::move(state), now);
  }

 private:
  // Recreate waits for pods that no ReplicaSet's status counts any more.
  void NoticePod(const Delta& delta) {
    const bool stays = delta.after != nullptr && delta.after->owners == delta.before->owners;
    if (stays && IsUnfinishedPod(delta.after) == IsUnfinishedPod(delta.before)) return;
    const Cache& cache = context_.cache;
    const Object* set = cache.ControllerOf<ReplicaSet>(*delta.before);
    const Object* deployment = set != nullptr ? cache.ControllerOf<Deployment>(*set) : nullptr;
    if (deployment == nullptr || !Recreates(*deployment)) return;
    if (HasNoPods(*deployment) || (context_.options.fixes && api::FixesApply(deployment->meta().Decode()))) {
      context_.queue.Add(deployment->key());
    }
  }

  // Kubernetes looks again only when this holds, so there one evicted pod that lingers stalls the rollout.
  bool HasNoPods(const Object& deployment) const {
    const Cache::Objects& sets = context_.cache.DependentsOf(deployment.uid);
    return std::all_of(sets.begin(), sets.end(),
                       [&](const Object* set) { return context_.cache.DependentsOf(set->uid).empty(); });
  }

  const Context context_;
  ControllerRefManager ref_manager_;
};

}  // namespace

std::unique_ptr<Controller> MakeDeploymentController(const Context& context) {
  return std::make_unique<DeploymentController>(context);
}

}  // namespace skiff::controllers
