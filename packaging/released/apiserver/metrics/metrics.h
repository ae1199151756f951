#pragma once

#include "apiserver/admission/plugins.h"
#include "apiserver/metrics/metrics.h"

namespace skiff::apiserver {

[[deprecated("use SetUp, or the plugins of admission/plugins.h")]] inline void InstallMetrics(Registry& registry) {
  InstallMetricsApi(registry);
  if (registry.options().node_agent == nullptr) registry.AddAdmission(SimulationWarnings());
}

}  // namespace skiff::apiserver
