#include "apiserver/validation/job.h"

#include <algorithm>
#include <set>
#include <string>

#include "api/batch/index_set.h"
#include "api/batch/job.h"
#include "apiserver/validation/pod_spec.h"
#include "base/text.h"

namespace skiff::apiserver {
namespace {

constexpr int kMaxJobPolicyRules = 20;

void ValidateOnExitCodes(const batch::v1::PodFailurePolicyOnExitCodesRequirement& wanted, const core::v1::PodSpec& pod,
                         const FieldPath& at) {
  constexpr int kMaxExitCodes = 255;
  if (at("operator").Present(wanted.operator_())) at("operator").OneOf(wanted.operator_(), {"In", "NotIn"});
  const auto named = [&](const core::v1::Container& container) { return container.name() == wanted.container_name(); };
  if (wanted.has_container_name() && std::ranges::none_of(pod.containers(), named) &&
      std::ranges::none_of(pod.init_containers(), named)) {
    at("containerName").Invalid(wanted.container_name(), "must name a container or init container of the template");
  }
  if (wanted.values().empty()) at("values").Invalid("at least one value is required");
  at("values").AtMostItems(wanted.values_size(), kMaxExitCodes);
  std::set<int32_t> seen;
  ForEachAt(wanted.values(), at, "values", [&](int32_t code, const FieldPath& value) {
    if (code == 0 && wanted.operator_() == "In") value.Invalid(code, "must not be 0 for the In operator");
    if (!seen.insert(code).second) value.Add(DuplicateCause(value.Text(), std::to_string(code)));
  });
  if (!std::ranges::is_sorted(wanted.values())) at("values").Invalid("must be ordered");
}

void ValidatePodFailureRule(const batch::v1::PodFailurePolicyRule& rule, const batch::v1::JobSpec& spec,
                            const FieldPath& at) {
  constexpr int kMaxPatterns = 20;
  if (at("action").Present(rule.action()))
    at("action").OneOf(rule.action(), {"Count", "FailIndex", "FailJob", "Ignore"});
  if (rule.action() == "FailIndex" && !spec.has_backoff_limit_per_index())
    at("action").Invalid(rule.action(), "requires backoffLimitPerIndex");
  if (rule.has_on_exit_codes()) ValidateOnExitCodes(rule.on_exit_codes(), spec.template_().spec(), at("onExitCodes"));
  at("onPodConditions").AtMostItems(rule.on_pod_conditions_size(), kMaxPatterns);
  ForEachAt(rule.on_pod_conditions(), at, "onPodConditions", [](const auto& pattern, const FieldPath& place) {
    place("type").Satisfies(pattern.type(), api::CheckQualifiedName);
    place("status").OneOf(pattern.status(), {"False", "True", "Unknown"});
  });
  if (rule.has_on_exit_codes() != rule.on_pod_conditions().empty())
    at.Invalid("exactly one of onExitCodes and onPodConditions is required");
}

void ValidateSuccessRule(const batch::v1::SuccessPolicyRule& rule, int32_t completions, const FieldPath& at) {
  constexpr size_t kMaxIndexesBytes = 64 << 10;
  if (!rule.has_succeeded_indexes() && !rule.has_succeeded_count()) at.Required("succeededIndexes or succeededCount");
  int32_t candidates = completions;
  if (rule.has_succeeded_indexes()) {
    if (rule.succeeded_indexes().size() > kMaxIndexesBytes) return at("succeededIndexes").TooLong(kMaxIndexesBytes);
    const Result<api::IndexSet> indexes = api::IndexSet::Parse(rule.succeeded_indexes(), completions);
    if (!indexes.ok()) return at("succeededIndexes").Invalid(rule.succeeded_indexes(), indexes.error().message);
    candidates = indexes->size();
  }
  if (rule.has_succeeded_count()) at("succeededCount").Between(rule.succeeded_count(), 0, candidates);
}

// These keep completedIndexes and failedIndexes small enough to store.
void ValidateJobIndexLimits(const batch::v1::JobSpec& spec, const FieldPath& at) {
  constexpr int32_t kMaxIndexes = 100'000;
  constexpr int32_t kMaxIndexesInHugeJob = 10'000;
  const bool huge = spec.has_backoff_limit_per_index() && spec.completions() > kMaxIndexes;
  const int32_t most = huge ? kMaxIndexesInHugeJob : kMaxIndexes;
  if (api::IsIndexed(spec) && spec.parallelism() > most)
    at("parallelism").Invalid(spec.parallelism(), fmt::format("must be at most {} for this Indexed Job", most));
  if (!spec.has_max_failed_indexes()) {
    if (huge) at("maxFailedIndexes").Required(fmt::format("when completions is above {}", kMaxIndexes));
    return;
  }
  if (!spec.has_backoff_limit_per_index()) at("backoffLimitPerIndex").Required("when maxFailedIndexes is specified");
  if (!api::IsIndexed(spec))
    return at("maxFailedIndexes").Invalid(spec.max_failed_indexes(), "requires indexed completion mode");
  at("maxFailedIndexes").Between(spec.max_failed_indexes(), 0, std::min(most, spec.completions()));
}

void ValidateJobPolicies(const batch::v1::JobSpec& spec, const FieldPath& at) {
  constexpr size_t kMaxManagerBytes = 63;
  if (spec.has_managed_by()) at("managedBy").PresentAnd(spec.managed_by(), CheckDomainPrefixedPath);
  if (spec.managed_by().size() > kMaxManagerBytes) at("managedBy").TooLong(kMaxManagerBytes);
  ValidateJobIndexLimits(spec, at);

  at("podFailurePolicy.rules").AtMostItems(spec.pod_failure_policy().rules_size(), kMaxJobPolicyRules);
  ForEachAt(spec.pod_failure_policy().rules(), at, "podFailurePolicy.rules",
            [&](const auto& rule, const FieldPath& place) { ValidatePodFailureRule(rule, spec, place); });
  if (spec.has_pod_failure_policy() && spec.pod_replacement_policy() == "TerminatingOrFailed")
    at("podReplacementPolicy").OneOf(spec.pod_replacement_policy(), {"Failed"});

  if (!spec.has_success_policy()) return;
  if (!api::IsIndexed(spec)) return at("successPolicy").Invalid("requires indexed completion mode");
  if (spec.success_policy().rules().empty()) at("successPolicy.rules").Required();
  at("successPolicy.rules").AtMostItems(spec.success_policy().rules_size(), kMaxJobPolicyRules);
  ForEachAt(spec.success_policy().rules(), at, "successPolicy.rules",
            [&](const auto& rule, const FieldPath& place) { ValidateSuccessRule(rule, spec.completions(), place); });
}

}  // namespace

void ValidateJobSpec(const batch::v1::JobSpec& spec, const FieldPath& at) {
  at("parallelism").AtLeast(spec.parallelism(), 0);
  at("completions").AtLeast(spec.completions(), 0);
  at("activeDeadlineSeconds").AtLeast(spec.active_deadline_seconds(), 0);
  at("backoffLimit").AtLeast(spec.backoff_limit(), 0);
  at("ttlSecondsAfterFinished").AtLeast(spec.ttl_seconds_after_finished(), 0);
  at("backoffLimitPerIndex").AtLeast(spec.backoff_limit_per_index(), 0);
  if (spec.has_completion_mode()) at("completionMode").OneOf(spec.completion_mode(), {"NonIndexed", "Indexed"});
  if (spec.completion_mode() == "Indexed") {
    if (!spec.has_completions()) at("completions").Required("when completion mode is Indexed");
  } else if (spec.has_backoff_limit_per_index()) {
    at("backoffLimitPerIndex").Invalid(spec.backoff_limit_per_index(), "requires indexed completion mode");
  }
  if (spec.has_pod_replacement_policy()) {
    at("podReplacementPolicy").OneOf(spec.pod_replacement_policy(), {"Failed", "TerminatingOrFailed"});
  }
  ValidateJobPolicies(spec, at);
  ValidatePodTemplate(spec.template_(), at("template"));
  const std::string& restart = spec.template_().spec().restart_policy();
  if (restart == "Always") {
    at("template.spec.restartPolicy").Required(R"(valid values: "OnFailure", "Never")");
  } else if (spec.has_pod_failure_policy() && restart != "Never") {
    at("template.spec.restartPolicy")
        .Invalid(restart, R"(only "Never" is supported when podFailurePolicy is specified)");
  }
}

}  // namespace skiff::apiserver
