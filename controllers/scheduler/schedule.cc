#include "controllers/scheduler/schedule.h"

#include <fmt/ranges.h>

#include <map>

#include "controllers/scheduler/framework/plugins/node_affinity.h"

namespace skiff::controllers::scheduler {
namespace {

using NodesByName = ClusterState::NodesByName;

bool StatesPreferences(const IncomingPod& incoming) {
  const core::v1::PodSpec& spec = incoming.spec();
  return !incoming.info.preferred_terms.empty() || !spec.topology_spread_constraints().empty() ||
         !spec.affinity().node_affinity().preferred_during_scheduling_ignored_during_execution().empty();
}

std::string NoNodeAvailable(const ClusterState& state, const std::vector<std::string>& reasons) {
  return fmt::format("0/{} nodes are available: {}.", state.node_count(), fmt::join(reasons, ", "));
}

}  // namespace

Decision Schedule(const IncomingPod& incoming, const ClusterState& state, std::string_view after) {
  if (const auto names = NamedNodes(incoming.spec())) {
    NodesByName named;
    for (const std::string_view name : *names) {
      if (const NodeInfo* node = state.FindNode(name)) named.emplace(name, node);
    }
    return ScheduleAmong(incoming, state, named, after);
  }
  const NodesByName* fewest = &state.existing_nodes();
  for (const auto& [key, value] : incoming.spec().node_selector()) {
    const NodesByName& labelled = state.NodesLabelled(key, value);
    if (labelled.size() < fewest->size()) fewest = &labelled;
  }
  Decision decision = ScheduleAmong(incoming, state, *fewest, after);
  // Only the message needs the others, since it counts each node under its first objection.
  if (decision.node != nullptr || fewest == &state.existing_nodes()) return decision;
  return ScheduleAmong(incoming, state, state.existing_nodes(), after);
}

Decision ScheduleAmong(const IncomingPod& incoming, const ClusterState& state, const NodesByName& nodes,
                       std::string_view after) {
  if (state.node_count() == 0) return {.message = "no nodes available to schedule pods", .blockers = kNodeItself};
  Filters filters(incoming, state);
  if (const std::optional<Rejection> rejection = filters.CheckPod()) {
    return {.message = NoNodeAvailable(state, rejection->reasons), .blockers = rejection->blocker};
  }
  const auto go_to = [&](const NodeInfo& node) { return Decision{&node, PendingClaimBindings(incoming, state, node)}; };
  // Volumes may have been made there for it, or room.
  for (const std::string_view name :
       {incoming.assumed_node, std::string_view(incoming.pod.status().nominated_node_name())}) {
    const NodeInfo* node = state.FindNode(name);
    if (node != nullptr && !filters.CheckNode(*node)) return go_to(*node);
  }

  std::vector<const NodeInfo*> fitting;
  std::vector<const NodeInfo*> resolvable;
  std::map<std::string, int64_t> nodes_by_reason;
  unsigned blockers = kNodeItself;  // A new node may always help.
  const bool stops_early = std::ssize(nodes) > kNodesAlwaysSearched && !StatesPreferences(incoming);
  auto next = stops_early ? nodes.upper_bound(after) : nodes.begin();
  for (size_t left = nodes.size(); left > 0; --left) {
    if (next == nodes.end()) next = nodes.begin();
    const NodeInfo* node = (next++)->second;
    const std::optional<Rejection> rejection = filters.CheckNode(*node);
    if (!rejection) {
      fitting.push_back(node);
      if (!stops_early || std::ssize(fitting) < kNodesAlwaysSearched) continue;
      Decision decision = go_to(BestNode(incoming, state, fitting));
      decision.last_searched = node;
      return decision;
    }
    if (rejection->resolvable) resolvable.push_back(node);
    blockers |= rejection->blocker;
    for (const std::string& reason : rejection->reasons) ++nodes_by_reason[reason];
  }
  if (!fitting.empty()) return go_to(BestNode(incoming, state, fitting));

  if (const int64_t unnamed = state.node_count() - std::ssize(nodes)) nodes_by_reason[kNodeAffinityMismatch] += unnamed;
  std::vector<std::string> counts;
  for (const auto& [reason, count] : nodes_by_reason) counts.push_back(fmt::format("{} {}", count, reason));
  Decision decision{.message = NoNodeAvailable(state, counts),
                    .preemption = Preempt(incoming, state, filters, resolvable)};
  decision.blockers = blockers | decision.preemption.blockers;
  return decision;
}

}  // namespace skiff::controllers::scheduler
