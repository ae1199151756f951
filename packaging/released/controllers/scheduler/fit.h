#pragma once

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "api/conditions.h"
#include "base/result.h"
#include "base/text.h"
#include "controllers/scheduling/node_affinity.h"
#include "controllers/scheduling/taints.h"

// These judge a node by itself. The scheduler now weighs the other pods too.
namespace skiff::controllers {

// Why the pod cannot run on the node, in Kubernetes' words. Nothing if it can.
inline std::optional<std::string> WhyUnfit(const core::v1::PodSpec& pod, const core::v1::Node& node) {
  if (node.spec().unschedulable() && !FindToleration(pod.tolerations(), MakeTaint(kTaintUnschedulable, kNoSchedule))) {
    return "node(s) were unschedulable";
  }
  Taints taints;
  if (!api::Holds(node.status().conditions(), "Ready")) *taints.Add() = MakeTaint(kTaintNotReady, kNoSchedule);
  taints.MergeFrom(node.spec().taints());
  if (const core::v1::Taint* taint = FindUntoleratedTaint(taints, pod.tolerations())) {
    return fmt::format("node(s) had untolerated taint {{{}: {}}}", taint->key(), taint->value());
  }
  if (!MatchesRequiredNodeAffinity(pod, node)) return "node(s) didn't match Pod's node affinity/selector";
  return std::nullopt;
}

// The name of a node that fits; pods spread over several by their own names. The error counts the nodes by reason.
inline Result<std::string> ChooseNode(const core::v1::Pod& pod, std::span<const core::v1::Node> nodes) {
  if (nodes.empty()) return Fail(Reason::kNotFound, "no nodes available to schedule pods");
  std::vector<const core::v1::Node*> fitting;
  std::map<std::string, int> refusals;
  for (const core::v1::Node& node : nodes) {
    if (const std::optional<std::string> why = WhyUnfit(pod.spec(), node)) {
      ++refusals[*why];
    } else {
      fitting.push_back(&node);
    }
  }
  if (!fitting.empty()) return fitting[Fingerprint(pod.metadata().name()) % fitting.size()]->metadata().name();
  std::vector<std::string> counts;
  for (const auto& [why, count] : refusals) counts.push_back(fmt::format("{} {}", count, why));
  return Fail(Reason::kNotFound, "0/{} nodes are available: {}.", nodes.size(), fmt::join(counts, ", "));
}

// The fields of a demand that ChooseNode does not weigh, such as for pod anti-affinity. Empty if there is none.
inline std::string UnweighedDemands(const core::v1::PodSpec& pod) {
  std::vector<std::string_view> fields;
  if (!pod.affinity().pod_affinity().required_during_scheduling_ignored_during_execution().empty()) {
    fields.emplace_back("affinity.podAffinity");
  }
  if (!pod.affinity().pod_anti_affinity().required_during_scheduling_ignored_during_execution().empty()) {
    fields.emplace_back("affinity.podAntiAffinity");
  }
  const auto is_hard = [](const auto& constraint) { return constraint.when_unsatisfiable() == "DoNotSchedule"; };
  if (std::ranges::any_of(pod.topology_spread_constraints(), is_hard)) fields.emplace_back("topologySpreadConstraints");
  return fmt::to_string(fmt::join(fields, ", "));
}

}  // namespace skiff::controllers
