#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/clock.h"
#include "kubelet/container_status.h"

// Whether a pod's container is restarted, and how soon.
namespace skiff::kubelet {

inline constexpr char kCrashLoopBackOff[] = "CrashLoopBackOff";
inline constexpr char kImagePullBackOff[] = "ImagePullBackOff";

inline constexpr Duration kInitialBackOff = std::chrono::seconds(10);
inline constexpr Duration kMaxBackOff = std::chrono::minutes(5);
// A container that ran for longer than this before it ended starts with a clean slate.
inline constexpr Duration kRunThatClearsBackOff = 2 * kMaxBackOff;

// `policy` is the pod's restartPolicy.
bool ShouldRestart(std::string_view policy, ContainerRole role, int32_t exit_code);
// Whether it has ended, and the policy gives it no other run.
bool IsDone(std::string_view policy, const ContainerFacts& container);

// The wait before another try, after this many earlier ones: none, 10 s, 20 s and so on up to five minutes.
Duration BackOff(int32_t retries);

// These have the container wait, and return the message of the "BackOff" event that goes with it.
std::string SetCrashLoopBackOff(core::v1::ContainerStatus& status, std::string_view pod, Duration delay);
std::string SetImagePullBackOff(core::v1::ContainerStatus& status, std::string_view image, std::string_view cause = "");

}  // namespace skiff::kubelet
