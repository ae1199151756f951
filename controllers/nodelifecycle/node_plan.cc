#include "controllers/nodelifecycle/node_plan.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <chrono>
#include <string>
#include <utility>
#include <vector>

#include "api/conditions.h"
#include "controllers/scheduling/taints.h"

namespace skiff::controllers::nodelifecycle {
namespace {

constexpr Duration kMonitorGracePeriod = std::chrono::seconds(50);
constexpr Duration kStartupGracePeriod = std::chrono::minutes(1);

// Empty if the node has no such condition.
std::string_view ConditionStatus(const core::v1::Node& node, std::string_view type) {
  const core::v1::NodeCondition* condition = api::FindCondition(node.status().conditions(), type);
  return condition != nullptr ? std::string_view(condition->status()) : std::string_view();
}

Action MarkUnknown(core::v1::Node node, Duration silence, Time now) {
  auto& conditions = *node.mutable_status()->mutable_conditions();
  for (const char* type : {"Ready", "MemoryPressure", "DiskPressure", "PIDPressure"}) {
    if (ConditionStatus(node, type).empty()) {
      *api::SetCondition(conditions, {type, "Unknown", "NodeStatusNeverUpdated", "the node has never reported"}, now)
           .mutable_last_heartbeat_time() = node.metadata().creation_timestamp();
    } else {
      api::SetCondition(conditions, {type, "Unknown", "NodeStatusUnknown", "the node has stopped reporting"}, now);
    }
  }
  const std::string why = fmt::format("the node has been silent for {}", FormatDuration(silence));
  return UpdateStatus(node, why).WithEvent(NormalEvent("NodeNotReady", why));
}

// A taint that is this controller's to add and to remove, whoever put it there.
struct ManagedTaint {
  std::string_view key;
  std::string_view effect;
  bool wanted;
};

std::vector<ManagedTaint> ManagedTaints(const core::v1::Node& node, bool may_evict) {
  const std::string_view ready = ConditionStatus(node, "Ready");
  const auto holds = [&](std::string_view type) { return api::Holds(node.status().conditions(), type); };
  return {{kTaintNotReady, kNoSchedule, ready == "False"},
          {kTaintNotReady, kNoExecute, ready == "False" && may_evict},
          {kTaintUnreachable, kNoSchedule, ready == "Unknown"},
          {kTaintUnreachable, kNoExecute, ready == "Unknown" && may_evict},
          {kTaintMemoryPressure, kNoSchedule, holds("MemoryPressure")},
          {kTaintDiskPressure, kNoSchedule, holds("DiskPressure")},
          {kTaintPidPressure, kNoSchedule, holds("PIDPressure")},
          {kTaintNetworkUnavailable, kNoSchedule, holds("NetworkUnavailable")},
          {kTaintUnschedulable, kNoSchedule, node.spec().unschedulable()}};
}

// When no node at all is Ready, the fault more likely lies with the control plane, and pods have nowhere to go.
Plan PlanTaints(core::v1::Node node, bool any_node_ready, Time now) {
  Taints& taints = *node.mutable_spec()->mutable_taints();
  std::vector<std::string> changes;
  for (const ManagedTaint& managed : ManagedTaints(node, /*may_evict=*/any_node_ready)) {
    const auto held = std::find_if(taints.begin(), taints.end(), [&](const core::v1::Taint& taint) {
      return taint.key() == managed.key && taint.effect() == managed.effect;
    });
    if (managed.wanted == (held != taints.end())) continue;
    changes.push_back(fmt::format("{} {}:{}", managed.wanted ? "add" : "remove", managed.key, managed.effect));
    if (managed.wanted) {
      core::v1::Taint& added = *taints.Add() = MakeTaint(managed.key, managed.effect);
      *added.mutable_time_added() = api::Timestamp(now);
    } else {
      taints.erase(held);
    }
  }
  if (changes.empty()) return {};
  Action write = Update(node, fmt::format("its taints follow its state: {}", fmt::join(changes, ", ")));
  if (!any_node_ready && !ConditionStatus(node, "Ready").empty())
    write.event = WarningEvent("FullDisruption", "no node is Ready, so no pod is evicted until one is");
  return PlanOf(std::move(write));
}

}  // namespace

Plan PlanNode(NodeFacts facts, Time now) {
  const std::string_view ready = ConditionStatus(facts.node, "Ready");
  std::optional<Time> deadline;
  if (facts.last_heartbeat && ready != "Unknown") {
    const Duration grace = ready.empty() ? kStartupGracePeriod : kMonitorGracePeriod;
    deadline = *facts.last_heartbeat + grace;
    if (now >= *deadline) return PlanOf(MarkUnknown(std::move(facts.node), grace, now));
  }
  Plan plan = PlanTaints(std::move(facts.node), facts.any_node_ready, now);
  plan.again_at = deadline;
  return plan;
}

}  // namespace skiff::controllers::nodelifecycle
