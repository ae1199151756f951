#pragma once

#include "apiserver/admission/plugins.h"
#include "apiserver/custom/definition_strategy.h"

namespace skiff::apiserver {

[[deprecated("use SetUp, or the plugins of admission/plugins.h")]] inline void InstallCustomResources(
    Registry& registry) {
  const AdmissionPluginPtr lifecycle = DefinitionLifecycle(registry, InstallDefinedKinds(registry));
  registry.AddAdmission(DefinitionExists());
  registry.AddAdmission(lifecycle);
  lifecycle->PostStart();
}

}  // namespace skiff::apiserver
