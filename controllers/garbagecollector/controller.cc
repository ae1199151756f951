#include "controllers/garbagecollector/controller.h"

#include <algorithm>
#include <memory>
#include <set>
#include <utility>

#include "controllers/garbagecollector/plan.h"

namespace skiff::controllers {
namespace {

bool WaitsOnCollector(const Object* object) {
  return object != nullptr && (object->orphans_dependents || object->awaits_dependents);
}

class GarbageCollector final : public Controller {
 public:
  explicit GarbageCollector(const Context& context) : cache_(context.cache), queue_(context.queue) {}

  void Notice(const Delta& delta) override {
    const Object* before = delta.before;
    const Object* after = delta.after;
    if (WaitsOnCollector(after)) queue_.Add(after->key());
    if (after == nullptr || (after->awaits_dependents && !(before && before->awaits_dependents))) {
      for (const Object* dependent : cache_.DependentsOf(delta.object().uid)) queue_.Add(dependent->key());
    }
    if (!before || !after || before->owners != after->owners) {
      if (before) QueueWaitingOwners(*before);
      if (after) QueueWaitingOwners(*after);
      if (after && !IsSafe(*after)) queue_.Add(after->key());
    }
    if (!after && !undecided_.empty()) undecided_.erase(before->key());
    if (delta.object().resource->type.kind == "CustomResourceDefinition") {
      for (const Key& key : std::exchange(undecided_, {})) queue_.Add(key);
    }
  }

  Plan Reconcile(const Key& key, Time /*now*/) override {
    const Object* object = cache_.Find(key);
    if (object == nullptr) return {};
    if (HasOwnerOfUnknownKind(cache_, *object)) undecided_.insert(key);
    return PlanCollection(cache_, *object);
  }

 private:
  void QueueWaitingOwners(const Object& dependent) {
    for (const Owner& reference : dependent.owners) {
      const Object* owner = cache_.FindUid(reference.uid);
      if (WaitsOnCollector(owner)) queue_.Add(owner->key());
    }
  }

  // Spares the queue the common case: every owner is beside the object, as it is described, and staying.
  bool IsSafe(const Object& object) const {
    return std::all_of(object.owners.begin(), object.owners.end(), [&](const Owner& reference) {
      const Object* owner = cache_.FindUid(reference.uid);
      return owner != nullptr && !owner->terminating && owner->namespace_name == object.namespace_name &&
             owner->name == reference.name && owner->resource->type.kind == reference.kind &&
             owner->resource->type.api_version == reference.api_version;
    });
  }

  const Cache& cache_;
  WorkQueue& queue_;
  std::set<Key> undecided_;  // Until their owners' kinds are defined.
};

}  // namespace

std::unique_ptr<Controller> MakeGarbageCollector(const Context& context) {
  return std::make_unique<GarbageCollector>(context);
}

}  // namespace skiff::controllers
