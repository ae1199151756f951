#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "api/conditions.h"
#include "controllers/runner/options.h"
#include "controllers/runner/plan.h"

// On Kubernetes a mistyped count is stopped by a quota, or by etcd filling up. Here it would fill the memory within
// seconds, so a workload that wants too many pods keeps those that it has, gets no more, and says why.
namespace skiff::controllers {

inline constexpr std::string_view kReplicaLimitAdvice = "; --max-replicas raises it";

inline bool TellsOfReplicaLimit(std::string_view message) { return message.ends_with(kReplicaLimitAdvice); }

// How many pods of this size a workload may have. The limit guards memory, so a large pod counts as several.
inline int64_t ReplicaLimitFor(size_t pod_bytes, int64_t max_replicas) {
  constexpr size_t kBytesOfOne = 32 << 10;
  return std::max<int64_t>(max_replicas / static_cast<int64_t>(1 + pod_bytes / kBytesOfOne), 1);
}

// Why a workload gets no new pods, if that is so.
inline std::optional<std::string> ExceedsReplicaLimit(int64_t wanted, size_t pod_bytes, int64_t max_replicas) {
  const int64_t limit = ReplicaLimitFor(pod_bytes, max_replicas);
  if (wanted <= limit) return std::nullopt;
  return fmt::format("{} are wanted, and skiff's limit for one workload{} is {}{}", Count(wanted, "pod"),
                     limit < max_replicas ? " with such large pods" : "", limit, kReplicaLimitAdvice);
}

// Sets the condition ReplicaFailure to the excess, with an Event if that is news; or else removes it.
template <typename Condition>
void ReportReplicaLimit(Plan& plan, api::Conditions<Condition>& conditions, const std::optional<std::string>& excess,
                        Time now) {
  constexpr std::string_view kType = "ReplicaFailure";
  if (!excess) return api::RemoveCondition(conditions, kType);
  const Condition* known = api::FindCondition(conditions, kType);
  if (known == nullptr || known->message() != *excess)
    plan.events.push_back(WarningEvent("FailedCreate", "Error creating: " + *excess));
  api::SetCondition(conditions, {kType, "True", "FailedCreate", *excess}, now);
}

}  // namespace skiff::controllers
