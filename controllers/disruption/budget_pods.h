#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>

#include "controllers/runner/object.h"

namespace skiff::controllers {

// The pods that a budget selects, counted as they change, so that no pass has to walk them.
class BudgetPods {
 public:
  struct Pod {
    std::string controller;  // Its UID. Empty if it has none.
    bool terminating = false;
    bool healthy = false;  // Ready, and not terminating.
  };
  using NamesByController = std::map<std::string, std::set<std::string>>;

  // Adds the pod, or replaces what was known of it.
  void Set(const Object& pod);
  void Remove(std::string_view name);

  // Null if it is not among them.
  const Pod* Find(std::string_view name) const;
  int32_t size() const { return static_cast<int32_t>(pods_.size()); }
  int32_t healthy() const { return healthy_; }
  int32_t unmanaged() const { return unmanaged_; }
  const NamesByController& managed() const { return managed_; }

 private:
  std::map<std::string, Pod, std::less<>> pods_;
  NamesByController managed_;
  int32_t healthy_ = 0;
  int32_t unmanaged_ = 0;
};

}  // namespace skiff::controllers
