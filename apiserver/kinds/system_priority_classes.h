#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

// The PriorityClasses that every cluster has, and that alone may exceed the limit on a class's value.
namespace skiff::apiserver {

struct SystemPriorityClass {
  std::string_view name;
  int32_t value;
  std::string_view description;
};

inline constexpr SystemPriorityClass kSystemPriorityClasses[] = {
    {"system-cluster-critical", 2'000'000'000, "For pods that the cluster needs, on any node."},
    {"system-node-critical", 2'000'001'000, "For pods that their own node needs."},
};

// Null for any other name.
inline const SystemPriorityClass* FindSystemPriorityClass(std::string_view name) {
  const auto* found = std::ranges::find(kSystemPriorityClasses, name, &SystemPriorityClass::name);
  return found == std::end(kSystemPriorityClasses) ? nullptr : found;
}

}  // namespace skiff::apiserver
