#pragma once

#include <string>

namespace skiff {

// What a cluster's kubeconfig calls its context, cluster and user. The name is empty for a cluster that has none.
inline std::string ContextName(const std::string& name) { return name.empty() ? "skiff" : "skiff-" + name; }

}  // namespace skiff
