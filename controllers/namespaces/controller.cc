#include "controllers/namespaces/controller.h"

#include <algorithm>
#include <chrono>
#include <map>
#include <memory>
#include <string>

#include "controllers/namespaces/plan.h"

namespace skiff::controllers {
namespace {

constexpr std::chrono::seconds kMaxNamespaceStay(5);

// A deleted namespace is not emptied at once: its deleter may go on to delete its contents, or finalize it.
class NamespaceController final : public Controller {
 public:
  explicit NamespaceController(const Context& context)
      : cache_(context.cache), queue_(context.queue), quiet_period_(context.options.namespace_quiet_period) {}

  void Notice(const Delta& delta) override {
    const Object& object = delta.object();
    const bool is_namespace = object.Is<core::v1::Namespace>();
    const bool just_deleted = is_namespace && delta.after != nullptr && object.terminating &&
                              terminating_.emplace(object.name, After(kMaxNamespaceStay)).second;
    if (is_namespace && delta.after == nullptr) {
      terminating_.erase(std::string(object.name));
      contents_.erase(std::string(object.name));
    }
    if (const auto contents = contents_.find(object.namespace_name); contents != contents_.end()) {
      if (delta.before) contents->second.Remove(*delta.before);
      if (delta.after) contents->second.Add(*delta.after);
    }
    const std::string_view name = is_namespace ? object.name : object.namespace_name;
    const auto found = terminating_.find(name);
    if (found == terminating_.end()) return;
    const Key key = KeyFor<core::v1::Namespace>("", name);
    if (just_deleted || queue_.WaitsInRealTime(key)) {
      queue_.AddAfterRealTime(key, std::min<Duration>(quiet_period_, found->second - After({})));
    } else {
      queue_.Add(key);
    }
  }

  Plan Reconcile(const Key& key, Time now) override {
    const Object* object = cache_.Find(key);
    if (object == nullptr || !object->terminating || queue_.WaitsInRealTime(key)) return {};
    auto contents = contents_.find(key.name());
    if (contents == contents_.end())
      contents = contents_.emplace(key.name(), NamespaceContents(cache_.ContentsOf(key.name()))).first;
    return PlanNamespaceDeletion(object->Decode<core::v1::Namespace>(), contents->second, now);
  }

 private:
  const Cache& cache_;
  WorkQueue& queue_;
  const Duration quiet_period_;
  std::map<std::string, Deadline, std::less<>> terminating_;        // When each must start to be emptied.
  std::map<std::string, NamespaceContents, std::less<>> contents_;  // Of those that have.
};

}  // namespace

std::unique_ptr<Controller> MakeNamespaceController(const Context& context) {
  return std::make_unique<NamespaceController>(context);
}

}  // namespace skiff::controllers
