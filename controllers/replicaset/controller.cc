#include <memory>
#include <utility>

#include "controllers/replicaset/plan.h"
#include "controllers/roster.h"
#include "controllers/runner/claims.h"

namespace skiff::controllers {
namespace {

class ReplicaSetController final : public Controller {
 public:
  explicit ReplicaSetController(const Context& context)
      : cache_(context.cache),
        claims_(context, api::ResourceOf<apps::v1::ReplicaSet>(), api::ResourceOf<core::v1::Pod>()) {}

  void Notice(const Change& change) override { claims_.Notice(change); }

  Plan Reconcile(const Key& key, Time now) override {
    const Object* object = cache_.Find(key);
    if (object == nullptr) return {};
    const auto set = object->Decode<apps::v1::ReplicaSet>();
    Claims::Verdict pods = claims_.Judge(*object, ControlledBy(set));
    if (!pods.corrections.empty()) return {.stages = {std::move(pods.corrections)}};
    const bool may_resize = !object->terminating && !cache_.IsNamespaceTerminating(object->namespace_name);
    return PlanReplicaSet(set, pods.owned, may_resize, now);
  }

 private:
  const Cache& cache_;
  Claims claims_;
};

}  // namespace

std::unique_ptr<Controller> MakeReplicaSetController(const Context& context) {
  return std::make_unique<ReplicaSetController>(context);
}

}  // namespace skiff::controllers
