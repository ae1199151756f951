// Where a pod may run: selectors, affinities, tolerations and spread.

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "apiserver/validation/pod_spec.h"
#include "base/text.h"

namespace skiff::apiserver {
namespace {

constexpr std::string_view kRequiredTerms = "requiredDuringSchedulingIgnoredDuringExecution";
constexpr std::string_view kPreferredTerms = "preferredDuringSchedulingIgnoredDuringExecution";

void ValidateNodeExpression(const core::v1::NodeSelectorRequirement& expression, const FieldPath& at) {
  const std::string& op = expression.operator_();
  if (op == "In" || op == "NotIn") {
    if (expression.values().empty()) at("values").Required("In and NotIn need values");
  } else if (op == "Exists" || op == "DoesNotExist") {
    if (!expression.values().empty()) at("values").Forbidden("Exists and DoesNotExist take no values");
  } else if (op == "Gt" || op == "Lt") {
    if (expression.values_size() != 1) at("values").Required("Gt and Lt need a single value");
  } else {
    at("operator").Invalid(op, "not a valid selector operator");
  }
  at("key").Satisfies(expression.key(), api::CheckQualifiedName);
}

void ValidateNodeTerm(const core::v1::NodeSelectorTerm& term, const FieldPath& at) {
  ForEachAt(term.match_expressions(), at, "matchExpressions", ValidateNodeExpression);
  ForEachAt(term.match_fields(), at, "matchFields", [](const auto& field, const FieldPath& here) {
    if (field.operator_() != "In" && field.operator_() != "NotIn") {
      here("operator").Invalid(field.operator_(), "not a valid selector operator");
    } else if (field.values_size() != 1) {
      here("values").Required("a field is matched against a single value");
    }
    if (field.key() != "metadata.name") return here("key").Invalid(field.key(), "not a valid field selector key");
    ForEachAt(field.values(), here, "values",
              [](const std::string& name, const FieldPath& place) { place.Satisfies(name, api::CheckDnsSubdomain); });
  });
}

// A preferred term is spared this.
void ValidateRequiredNodeTerm(const core::v1::NodeSelectorTerm& term, const FieldPath& at) {
  ValidateNodeTerm(term, at);
  ForEachAt(term.match_expressions(), at, "matchExpressions", [](const auto& expression, const FieldPath& here) {
    ForEachAt(expression.values(), here, "values",
              [](const std::string& value, const FieldPath& place) { place.Satisfies(value, api::CheckLabelValue); });
  });
}

void ValidateNodeAffinity(const core::v1::NodeAffinity& affinity, const FieldPath& at) {
  if (affinity.has_required_during_scheduling_ignored_during_execution()) {
    ValidateNodeSelector(affinity.required_during_scheduling_ignored_during_execution(), at(kRequiredTerms));
  }
  ForEachAt(affinity.preferred_during_scheduling_ignored_during_execution(), at, kPreferredTerms,
            [](const core::v1::PreferredSchedulingTerm& term, const FieldPath& here) {
              here("weight").Between(term.weight(), 1, 100);
              ValidateNodeTerm(term.preference(), here("preference"));
            });
}

// `term` is an affinity term or a spread constraint.
void ValidateLabelKeys(const auto& term, const google::protobuf::RepeatedPtrField<std::string>& keys,
                       std::string_view name, const FieldPath& at) {
  if (keys.empty()) return;
  if (!term.has_label_selector()) return at(name).Forbidden("must not be specified when labelSelector is not set");
  ForEachAt(keys, at, name,
            [](const std::string& key, const FieldPath& here) { here.Satisfies(key, api::CheckQualifiedName); });
}

// A pod's selector has had an expression added for each key, so only a second mention is a mistake.
void ValidateMatchLabelKeys(const auto& term, const FieldPath& at) {
  ValidateLabelKeys(term, term.match_label_keys(), "matchLabelKeys", at);
  const meta::v1::LabelSelector& selector = term.label_selector();
  if (term.match_label_keys().empty()) return;
  std::map<std::string_view, int> mentions;
  for (const meta::v1::LabelSelectorRequirement& each : selector.match_expressions()) ++mentions[each.key()];
  ForEachAt(term.match_label_keys(), at, "", [&](const std::string& key, const FieldPath& here) {
    if (mentions[key] > (selector.match_labels().contains(key) ? 0 : 1))
      here.Invalid(key, "exists in both matchLabelKeys and labelSelector");
  });
}

void ValidatePodTerm(const core::v1::PodAffinityTerm& term, const FieldPath& at) {
  ValidateLabelSelector(term.label_selector(), at("labelSelector"));
  ValidateLabelSelector(term.namespace_selector(), at("namespaceSelector"));
  for (const std::string& name : term.namespaces()) at("namespace").Satisfies(name, api::CheckDnsLabel);
  ValidateMatchLabelKeys(term, at);
  ValidateLabelKeys(term, term.mismatch_label_keys(), "mismatchLabelKeys", at);
  SeenNames mismatched;
  for (const std::string& key : term.mismatch_label_keys()) mismatched.Insert(key);
  ForEachAt(term.match_label_keys(), at, "matchLabelKeys", [&](const std::string& key, const FieldPath& here) {
    if (mismatched.Has(key)) here.Invalid(key, "exists in both matchLabelKeys and mismatchLabelKeys");
  });
  at("topologyKey").Present(term.topology_key());
  at("topologyKey").Satisfies(term.topology_key(), api::CheckQualifiedName);
}

void ValidatePodAffinity(const auto& affinity, const FieldPath& at) {
  ForEachAt(affinity.required_during_scheduling_ignored_during_execution(), at, kRequiredTerms, ValidatePodTerm);
  ForEachAt(affinity.preferred_during_scheduling_ignored_during_execution(), at, kPreferredTerms,
            [](const core::v1::WeightedPodAffinityTerm& term, const FieldPath& here) {
              here("weight").Between(term.weight(), 1, 100);
              ValidatePodTerm(term.pod_affinity_term(), here("podAffinityTerm"));
            });
}

void ValidateSpread(const core::v1::PodSpec& spec, const FieldPath& parent) {
  // Of two that are alike, Kubernetes blames the first.
  std::map<std::pair<std::string_view, std::string_view>, int> ahead;
  for (const auto& spread : spec.topology_spread_constraints())
    ++ahead[{spread.topology_key(), spread.when_unsatisfiable()}];
  ForEachAt(spec.topology_spread_constraints(), parent, "topologySpreadConstraints",
            [&](const auto& spread, const FieldPath& at) {
              at("maxSkew").AtLeast(spread.max_skew(), 1);
              at("topologyKey").Present(spread.topology_key());
              at("whenUnsatisfiable").OneOf(spread.when_unsatisfiable(), {"DoNotSchedule", "ScheduleAnyway"});
              if (--ahead[{spread.topology_key(), spread.when_unsatisfiable()}] > 0) {
                at("{topologyKey, whenUnsatisfiable}").Duplicate(spread.topology_key());
              }
              if (spread.has_min_domains()) at("minDomains").AtLeast(spread.min_domains(), 1);
              if (spread.has_min_domains() && spread.when_unsatisfiable() != "DoNotSchedule")
                at("minDomains").Invalid(spread.min_domains(), "needs whenUnsatisfiable to be DoNotSchedule");
              ValidateMatchLabelKeys(spread, at);
              if (spread.has_node_affinity_policy())
                at("nodeAffinityPolicy").OneOf(spread.node_affinity_policy(), {"Honor", "Ignore"});
              if (spread.has_node_taints_policy())
                at("nodeTaintsPolicy").OneOf(spread.node_taints_policy(), {"Honor", "Ignore"});
              ValidateLabelSelector(spread.label_selector(), at("labelSelector"));
            });
}

}  // namespace

void ValidateToleration(const core::v1::Toleration& toleration, const FieldPath& at) {
  const std::string& op = toleration.operator_();
  at("key").EmptyOr(toleration.key(), api::CheckQualifiedName);
  if (toleration.key().empty() && op != "Exists")
    at("operator").Invalid(op, "operator must be Exists when `key` is empty");
  if (toleration.has_toleration_seconds() && toleration.effect() != "NoExecute") {
    at("effect").Invalid(toleration.effect(), "effect must be 'NoExecute' when `tolerationSeconds` is set");
  }
  if (op == "Exists") {
    if (!toleration.value().empty())
      at("operator").Invalid(toleration.value(), "value must be empty when `operator` is 'Exists'");
  } else if (op.empty() || at("operator").OneOf(op, {"Equal", "Exists"})) {
    at("operator").Satisfies(toleration.value(), api::CheckLabelValue);
  }
  if (!toleration.effect().empty())
    at("effect").OneOf(toleration.effect(), {"NoSchedule", "PreferNoSchedule", "NoExecute"});
}

void ValidateNodeSelector(const core::v1::NodeSelector& selector, const FieldPath& at) {
  if (selector.node_selector_terms().empty())
    at("nodeSelectorTerms").Required("must have at least one node selector term");
  ForEachAt(selector.node_selector_terms(), at, "nodeSelectorTerms", ValidateRequiredNodeTerm);
}

void ValidatePlacement(const core::v1::PodSpec& spec, const FieldPath& at) {
  at("nodeName").EmptyOr(spec.node_name(), api::CheckDnsSubdomain);
  ValidateLabels(spec.node_selector(), at("nodeSelector"));
  if (spec.has_affinity()) {
    ValidateNodeAffinity(spec.affinity().node_affinity(), at("affinity.nodeAffinity"));
    ValidatePodAffinity(spec.affinity().pod_affinity(), at("affinity.podAffinity"));
    ValidatePodAffinity(spec.affinity().pod_anti_affinity(), at("affinity.podAntiAffinity"));
  }
  ForEachAt(spec.tolerations(), at, "tolerations", ValidateToleration);
  ValidateSpread(spec, at);
  at("priorityClassName").EmptyOr(spec.priority_class_name(), api::CheckDnsSubdomain);
  if (spec.has_preemption_policy())
    at("preemptionPolicy").OneOf(spec.preemption_policy(), {"PreemptLowerPriority", "Never"});
  SeenNames gates;
  ForEachAt(spec.scheduling_gates(), at, "schedulingGates", [&](const auto& gate, const FieldPath& here) {
    here.Satisfies(gate.name(), api::CheckQualifiedName);
    gates.Unique(gate.name(), here);
  });
}

}  // namespace skiff::apiserver
