#include "controllers/namespaces/controller.h"

#include <memory>
#include <set>
#include <string>

#include "controllers/namespaces/plan.h"

namespace skiff::controllers {
namespace {

class NamespaceController final : public Controller {
 public:
  explicit NamespaceController(const Context& context) : cache_(context.cache), queue_(context.queue) {}

  void Notice(const Delta& delta) override {
    const Object& object = delta.object();
    const bool is_namespace = object.Is<core::v1::Namespace>();
    if (is_namespace && delta.after != nullptr && object.terminating) terminating_.emplace(object.name);
    if (is_namespace && delta.after == nullptr) terminating_.erase(std::string(object.name));
    const std::string_view name = is_namespace ? object.name : object.namespace_name;
    if (terminating_.contains(name)) queue_.Add(KeyFor<core::v1::Namespace>("", name));
  }

  Plan Reconcile(const Key& key, Time now) override {
    const Object* object = cache_.Find(key);
    if (object == nullptr || !object->terminating) return {};
    return PlanNamespaceDeletion(object->Decode<core::v1::Namespace>(), cache_.ContentsOf(key.name()), now);
  }

 private:
  const Cache& cache_;
  WorkQueue& queue_;
  std::set<std::string, std::less<>> terminating_;
};

}  // namespace

std::unique_ptr<Controller> MakeNamespaceController(const Context& context) {
  return std::make_unique<NamespaceController>(context);
}

}  // namespace skiff::controllers
