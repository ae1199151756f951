#pragma once

#include "apiserver/admission/plugins.h"
#include "apiserver/rollout/rollback.h"

namespace skiff::apiserver {

[[deprecated("use SetUp, or the plugins of admission/plugins.h")]] inline void InstallRollouts(Registry& registry) {
  registry.AddHandler("deployments.apps/rollback", std::bind_front(ServeRollback, std::ref(registry)));
  if (registry.options().fixes) registry.AddAdmission(RolloutBookkeeping());
}

}  // namespace skiff::apiserver
