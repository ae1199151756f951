#pragma once

#include "kubelet/container_status.h"

namespace skiff::controllers {

using kubelet::ContainerRole;

[[deprecated("use kubelet::SetWaiting")]] inline void HoldContainer(const core::v1::Container& container,
                                                                    core::v1::ContainerStatus& status) {
  status.set_name(container.name());
  status.set_image(container.image());
  status.clear_state();
  kubelet::SetWaiting(status, "PodInitializing", "");
}

[[deprecated("use kubelet::SetTerminated")]] inline void StopContainer(core::v1::ContainerStatus& status,
                                                                       int32_t exit_code, Time now) {
  kubelet::SetTerminated(status, ContainerRole::kMain, kubelet::ExitWith(exit_code, now));
}

}  // namespace skiff::controllers
