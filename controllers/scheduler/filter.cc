#include "controllers/scheduler/filter.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <vector>

#include "api/conditions.h"
#include "base/text.h"

namespace skiff::controllers {
namespace {

using core::v1::Node;
using core::v1::NodeSelectorRequirement;
using core::v1::PodSpec;
using core::v1::Taint;

bool Tolerates(const PodSpec& pod, const Taint& taint) {
  return std::any_of(pod.tolerations().begin(), pod.tolerations().end(), [&](const core::v1::Toleration& toleration) {
    return (toleration.effect().empty() || toleration.effect() == taint.effect()) &&
           (toleration.key().empty() || toleration.key() == taint.key()) &&
           (toleration.operator_() == "Exists" || toleration.value() == taint.value());
  });
}

// The taint that Kubernetes puts on a node in this state.
Taint StateTaint(std::string_view state) {
  Taint taint;
  taint.set_key(fmt::format("node.kubernetes.io/{}", state));
  taint.set_effect("NoSchedule");
  return taint;
}

// `value` is null if the node has no such label.
bool Satisfies(const NodeSelectorRequirement& requirement, const std::string* value) {
  const std::string& op = requirement.operator_();
  if (op == "Exists" || op == "DoesNotExist") return (value != nullptr) == (op == "Exists");
  if (op == "In" || op == "NotIn") return (value != nullptr && Contains(requirement.values(), *value)) == (op == "In");
  if (value == nullptr || requirement.values_size() != 1) return false;
  const std::optional<int64_t> found = ParseInteger(*value);
  const std::optional<int64_t> bound = ParseInteger(requirement.values(0));
  return found && bound && (op == "Gt" ? *found > *bound : *found < *bound);
}

const std::string* NodeLabel(const Node& node, const std::string& key) {
  const auto found = node.metadata().labels().find(key);
  return found == node.metadata().labels().end() ? nullptr : &found->second;
}

bool MatchesTerm(const core::v1::NodeSelectorTerm& term, const Node& node) {
  const auto& labels = term.match_expressions();
  const auto& fields = term.match_fields();
  return !(labels.empty() && fields.empty()) && std::all_of(labels.begin(), labels.end(), [&](const auto& r) {
    return Satisfies(r, NodeLabel(node, r.key()));
  }) && std::all_of(fields.begin(), fields.end(), [&](const auto& r) { return Satisfies(r, &node.metadata().name()); });
}

bool SelectsNode(const PodSpec& pod, const Node& node) {
  for (const auto& [key, wanted] : pod.node_selector()) {
    const std::string* value = NodeLabel(node, key);
    if (value == nullptr || *value != wanted) return false;
  }
  const core::v1::NodeAffinity& affinity = pod.affinity().node_affinity();
  if (!affinity.has_required_during_scheduling_ignored_during_execution()) return true;
  const auto& terms = affinity.required_during_scheduling_ignored_during_execution().node_selector_terms();
  return std::any_of(terms.begin(), terms.end(), [&](const auto& term) { return MatchesTerm(term, node); });
}

std::string Untolerated(const Taint& taint) {
  return fmt::format("node(s) had untolerated taint {{{}: {}}}", taint.key(), taint.value());
}

}  // namespace

std::optional<std::string> WhyUnfit(const PodSpec& pod, const Node& node) {
  if (node.spec().unschedulable() && !Tolerates(pod, StateTaint("unschedulable"))) return "node(s) were unschedulable";
  if (!api::Holds(node.status().conditions(), "Ready")) {
    const Taint not_ready = StateTaint("not-ready");
    if (!Tolerates(pod, not_ready)) return Untolerated(not_ready);
  }
  for (const Taint& taint : node.spec().taints()) {
    if (taint.effect() != "PreferNoSchedule" && !Tolerates(pod, taint)) return Untolerated(taint);
  }
  if (!SelectsNode(pod, node)) return "node(s) didn't match Pod's node affinity/selector";
  return std::nullopt;
}

Result<std::string> ChooseNode(const core::v1::Pod& pod, std::span<const Node> nodes) {
  if (nodes.empty()) return Fail(Reason::kNotFound, "no nodes available to schedule pods");
  std::vector<const Node*> fitting;
  std::map<std::string, int> refusals;
  for (const Node& node : nodes) {
    if (const std::optional<std::string> why = WhyUnfit(pod.spec(), node)) {
      ++refusals[*why];
    } else {
      fitting.push_back(&node);
    }
  }
  if (!fitting.empty()) return fitting[Fingerprint(pod.metadata().name()) % fitting.size()]->metadata().name();
  std::vector<std::string> counts;
  counts.reserve(refusals.size());
  for (const auto& [why, count] : refusals) counts.push_back(fmt::format("{} {}", count, why));
  return Fail(Reason::kNotFound, "0/{} nodes are available: {}.", nodes.size(), fmt::join(counts, ", "));
}

std::string UnweighedDemands(const PodSpec& pod) {
  std::vector<std::string_view> fields;
  if (!pod.affinity().pod_affinity().required_during_scheduling_ignored_during_execution().empty()) {
    fields.emplace_back("affinity.podAffinity");
  }
  if (!pod.affinity().pod_anti_affinity().required_during_scheduling_ignored_during_execution().empty()) {
    fields.emplace_back("affinity.podAntiAffinity");
  }
  const auto& spread = pod.topology_spread_constraints();
  if (std::any_of(spread.begin(), spread.end(),
                  [](const auto& c) { return c.when_unsatisfiable() == "DoNotSchedule"; })) {
    fields.emplace_back("topologySpreadConstraints");
  }
  return fmt::to_string(fmt::join(fields, ", "));
}

}  // namespace skiff::controllers
