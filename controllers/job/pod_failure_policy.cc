#include "controllers/job/pod_failure_policy.h"

#include <optional>

#include "api/conditions.h"
#include "base/text.h"

namespace skiff::controllers {
namespace {

std::optional<PodFailureMatch::Action> PodFailureActionNamed(std::string_view name) {
  if (name == "Count") return PodFailureMatch::Action::kCount;
  if (name == "Ignore") return PodFailureMatch::Action::kIgnore;
  if (name == "FailIndex") return PodFailureMatch::Action::kFailIndex;
  if (name == "FailJob") return PodFailureMatch::Action::kFailJob;
  return std::nullopt;
}

// These two say what matched. A container that exits with 0 never does.
std::optional<std::string> MatchExitCodes(const batch::v1::PodFailurePolicyOnExitCodesRequirement& wanted,
                                          const core::v1::PodStatus& status) {
  for (const auto* containers : {&status.container_statuses(), &status.init_container_statuses()}) {
    for (const core::v1::ContainerStatus& container : *containers) {
      const int32_t code = container.state().terminated().exit_code();
      if (code == 0 || (wanted.has_container_name() && wanted.container_name() != container.name())) continue;
      if (wanted.operator_() == (Contains(wanted.values(), code) ? "In" : "NotIn"))
        return fmt::format("failed with exit code {} in container {}", code, container.name());
    }
  }
  return std::nullopt;
}

std::optional<std::string> MatchPodConditions(const batch::v1::PodFailurePolicyRule& rule,
                                              const core::v1::PodStatus& status) {
  for (const auto& pattern : rule.on_pod_conditions()) {
    const core::v1::PodCondition* condition = api::FindCondition(status.conditions(), pattern.type());
    if (condition != nullptr && condition->status() == pattern.status()) return "has condition " + pattern.type();
  }
  return std::nullopt;
}

}  // namespace

PodFailureMatch MatchPodFailurePolicy(const batch::v1::PodFailurePolicy& policy, const JobPod& pod) {
  if (policy.rules().empty()) return {};
  const core::v1::PodStatus status = pod.DecodeStatus();
  for (int i = 0; i < policy.rules_size(); ++i) {
    const batch::v1::PodFailurePolicyRule& rule = policy.rules(i);
    const std::optional<PodFailureMatch::Action> action = PodFailureActionNamed(rule.action());
    const std::optional<std::string> match =
        rule.has_on_exit_codes() ? MatchExitCodes(rule.on_exit_codes(), status) : MatchPodConditions(rule, status);
    if (!action || !match) continue;
    return {*action, fmt::format("Pod {}/{} {}, which matches the {} rule at index {}", pod.object->namespace_name,
                                 pod.object->name, *match, rule.action(), i)};
  }
  return {};
}

}  // namespace skiff::controllers
