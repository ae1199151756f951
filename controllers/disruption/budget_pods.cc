#include "controllers/disruption/budget_pods.h"

namespace skiff::controllers {

void BudgetPods::Set(const Object& pod) {
  Remove(pod.name);
  const Owner* owner = pod.controller();
  const Pod& added = pods_[std::string(pod.name)] = {std::string(owner != nullptr ? owner->uid : ""), pod.terminating,
                                                     pod.pod.ready && !pod.terminating};
  healthy_ += added.healthy ? 1 : 0;
  if (added.controller.empty()) {
    ++unmanaged_;
  } else {
    managed_[added.controller].emplace(pod.name);
  }
}

void BudgetPods::Remove(std::string_view name) {
  const auto found = pods_.find(name);
  if (found == pods_.end()) return;
  const Pod& pod = found->second;
  healthy_ -= pod.healthy ? 1 : 0;
  if (pod.controller.empty()) {
    --unmanaged_;
  } else {
    std::set<std::string>& siblings = managed_[pod.controller];
    siblings.erase(found->first);
    if (siblings.empty()) managed_.erase(pod.controller);
  }
  pods_.erase(found);
}

const BudgetPods::Pod* BudgetPods::Find(std::string_view name) const {
  const auto found = pods_.find(name);
  return found != pods_.end() ? &found->second : nullptr;
}

}  // namespace skiff::controllers
