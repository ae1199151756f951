#pragma once

#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "proto/core/v1/pod.pb.h"

// The Pod Security Standards, in each version up to Kubernetes 1.34.
namespace skiff::apiserver::pod_security {

// From the laxest to the strictest.
enum class Level { kPrivileged, kBaseline, kRestricted };
inline constexpr std::string_view kLevelNames[] = {"privileged", "baseline", "restricted"};

inline constexpr int kLatest = std::numeric_limits<int>::max();

struct LevelVersion {
  Level level = Level::kPrivileged;
  int minor = kLatest;  // 25 for v1.25.

  // Such as "restricted:v1.25".
  std::string Text() const;
};

// A check that a pod fails.
struct Violation {
  std::string_view reason;           // Kubernetes' name for the failure, such as "host namespaces".
  std::vector<std::string> details;  // Each setting that is at fault.
};

std::vector<Violation> Evaluate(LevelVersion standard, const meta::v1::ObjectMeta& metadata,
                                const core::v1::PodSpec& spec);

}  // namespace skiff::apiserver::pod_security
