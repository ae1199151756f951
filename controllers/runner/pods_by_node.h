#pragma once

#include <boost/unordered/unordered_flat_set.hpp>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "controllers/runner/cache.h"

namespace skiff::controllers {

// Empty if the pod is not bound.
std::string_view NodeNameOf(const Object& pod);

// The pods that are bound to each node, whether it exists or not.
class PodsByNode {
 public:
  // Must be shown every change to a pod. Returns the name of its node.
  std::string_view Notice(const Delta& delta);
  // By name.
  std::vector<const Object*> On(std::string_view node) const;

 private:
  std::map<std::string, boost::unordered_flat_set<const Object*>, std::less<>> pods_;
};

}  // namespace skiff::controllers
