#pragma once

#include "apiserver/admission/plugins.h"

namespace skiff::apiserver {

[[deprecated("use SetUp, or the plugins of admission/plugins.h")]] inline void InstallNamespaceLifecycle(
    Registry& registry) {
  registry.AddAdmission(NamespaceLifecycle());
  // Whoever calls this counts on the pod's strategy for these two.
  registry.AddAdmission(DefaultTolerationSeconds());
  registry.AddAdmission(PriorityAdmission(registry));
}

}  // namespace skiff::apiserver
