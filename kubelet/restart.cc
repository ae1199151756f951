#include "kubelet/restart.h"

#include <algorithm>

namespace skiff::kubelet {

bool ShouldRestart(std::string_view policy, ContainerRole role, int32_t exit_code) {
  if (role == ContainerRole::kSidecar) return true;
  if (role == ContainerRole::kEphemeral || policy == "Never") return false;
  return exit_code != 0 || (role == ContainerRole::kMain && policy != "OnFailure");
}

bool IsDone(std::string_view policy, const ContainerFacts& container) {
  return container.exit_code && !ShouldRestart(policy, container.role, *container.exit_code);
}

Duration BackOff(int32_t retries) {
  constexpr int32_t kMaxDoublings = 5;
  if (retries <= 0) return Duration::zero();
  return std::min(kInitialBackOff * (1 << std::min(retries - 1, kMaxDoublings)), kMaxBackOff);
}

std::string SetCrashLoopBackOff(core::v1::ContainerStatus& status, std::string_view pod, Duration delay) {
  SetWaiting(
      status, kCrashLoopBackOff,
      fmt::format("back-off {} restarting failed container={} pod={}", FormatDuration(delay), status.name(), pod));
  return fmt::format("Back-off restarting failed container {} in pod {}", status.name(), pod);
}

std::string SetImagePullBackOff(core::v1::ContainerStatus& status, std::string_view image, std::string_view cause) {
  std::string message = fmt::format(R"(Back-off pulling image "{}")", image);
  SetWaiting(status, kImagePullBackOff, cause.empty() ? message : fmt::format("{}: {}", message, cause));
  return message;
}

}  // namespace skiff::kubelet
