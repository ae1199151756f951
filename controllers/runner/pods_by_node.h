#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "controllers/runner/cache.h"

namespace skiff::controllers {

// Empty if the pod is not bound.
std::string_view NodeNameOf(const Object& pod);

// The pods that are bound to each node, whether it exists or not.
class PodsByNode {
 public:
  // Must be shown every change to a pod. Returns the name of its node.
  std::string_view Notice(const Delta& delta);
  const Cache::Objects& On(std::string_view node) const;

 private:
  std::map<std::string, Cache::Objects, std::less<>> pods_;
};

}  // namespace skiff::controllers
