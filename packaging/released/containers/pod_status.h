#pragma once

#include "api/conditions.h"
#include "containers/pod/pod_status.h"
#include "kubelet/pod_phase.h"

namespace skiff::containers {

using kubelet::LastExit;

[[deprecated("use kubelet::IsTerminal")]] inline bool IsTerminal(const core::v1::Pod& pod) {
  return kubelet::IsTerminal(pod.status());
}

[[deprecated("use api::Holds")]] inline bool IsPodReady(const core::v1::Pod& pod) {
  return api::Holds(pod.status().conditions(), "Ready");
}

[[deprecated("use kubelet::InitRoleOf")]] inline bool IsSidecar(const core::v1::Container& container) {
  return kubelet::InitRoleOf(container) == kubelet::ContainerRole::kSidecar;
}

}  // namespace skiff::containers
