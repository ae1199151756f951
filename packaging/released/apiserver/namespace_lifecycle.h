#pragma once

#include "apiserver/admission/plugins.h"

namespace skiff::apiserver {

[[deprecated("use SetUp, or the plugins of admission/plugins.h")]] inline void InstallNamespaceLifecycle(
    Registry& registry) {
  registry.AddAdmission(NamespaceLifecycle());
}

}  // namespace skiff::apiserver
