#include "kubelet/init_order.h"

#include <algorithm>

namespace skiff::kubelet {

bool IsInitComplete(std::span<const ContainerFacts> containers) {
  return std::ranges::all_of(containers, [](const ContainerFacts& container) {
    if (container.role == ContainerRole::kMain || container.role == ContainerRole::kEphemeral) return true;
    return container.role == ContainerRole::kInit ? container.exit_code == 0 : container.started;
  });
}

bool WasInitialized(std::span<const ContainerFacts> containers) {
  return std::ranges::any_of(containers, [](const ContainerFacts& container) {
    return container.role == ContainerRole::kMain && container.has_run;
  });
}

bool MayStart(std::span<const ContainerFacts> containers, size_t index, bool initialized) {
  if (containers[index].role == ContainerRole::kEphemeral) return true;
  return initialized ? containers[index].role != ContainerRole::kInit : IsInitComplete(containers.first(index));
}

bool MayStop(std::span<const ContainerFacts> containers, size_t index, bool grace_is_over) {
  return containers[index].role != ContainerRole::kSidecar || grace_is_over ||
         std::ranges::none_of(containers.subspan(index + 1), &ContainerFacts::active);
}

}  // namespace skiff::kubelet
