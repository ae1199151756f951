#pragma once

#include "apiserver/admission/plugins.h"

namespace skiff::apiserver {

[[deprecated("use SetUp, or the plugins of admission/plugins.h")]] inline void InstallApplyAids(Registry& registry) {
  if (!registry.options().fixes) return;
  registry.AddAdmission(ApplyWarnings());
  registry.AddAdmission(RestoreApplyRecord());
}

}  // namespace skiff::apiserver
