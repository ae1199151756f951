#include <algorithm>
#include <memory>
#include <utility>

#include "api/revisions.h"
#include "api/wire.h"
#include "controllers/deployment/plan.h"
#include "controllers/roster.h"
#include "controllers/runner/claims.h"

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
      : context_(context), claims_(context, api::ResourceOf<Deployment>(), api::ResourceOf<ReplicaSet>()) {}

  void Notice(const Change& change) override {
    claims_.Notice(change);
    if (change.object().Is<ControllerRevision>()) {
      if (const Object* owner = context_.cache.ControllerOf<Deployment>(change.object()))
        context_.queue.Add(owner->key());
    }
    if (change.before && change.before->Is<core::v1::Pod>()) NoticePod(change);
  }

  Plan Reconcile(const Key& key, Time now) override {
    const Cache& cache = context_.cache;
    const Object* object = cache.Find(key);
    if (object == nullptr) return {};
    DeploymentState state{.deployment = api::Decode<Deployment>(*object->bytes)};
    Claims::Verdict sets = claims_.Judge(*object, ControlledBy(state.deployment));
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
  void NoticePod(const Change& change) {
    const bool stays = change.after != nullptr && change.after->owners == change.before->owners;
    if (stays && IsUnfinishedPod(change.after) == IsUnfinishedPod(change.before)) return;
    const Cache& cache = context_.cache;
    const Object* set = cache.ControllerOf<ReplicaSet>(*change.before);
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
  Claims claims_;
};

}  // namespace

std::unique_ptr<Controller> MakeDeploymentController(const Context& context) {
  return std::make_unique<DeploymentController>(context);
}

}  // namespace skiff::controllers
