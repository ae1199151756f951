#include "controllers/scheduler/schedule.h"

#include <fmt/ranges.h>

#include <map>

#include "controllers/scheduler/framework/plugins/node_affinity.h"

namespace skiff::controllers::scheduler {
namespace {

std::vector<const NodeInfo*> NodesWorthChecking(const core::v1::PodSpec& spec, const ClusterState& state) {
  std::vector<const NodeInfo*> nodes;
  if (const auto names = NamedNodes(spec)) {
    for (const std::string_view name : *names) {
      if (const NodeInfo* node = state.FindNode(name)) nodes.push_back(node);
    }
    return nodes;
  }
  for (const auto& [name, node] : state.nodes()) {
    if (node.exists) nodes.push_back(&node);
  }
  return nodes;
}

std::string NoNodeAvailable(const ClusterState& state, const std::vector<std::string>& reasons) {
  return fmt::format("0/{} nodes are available: {}.", state.node_count(), fmt::join(reasons, ", "));
}

}  // namespace

Decision Schedule(const IncomingPod& incoming, const ClusterState& state) {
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

  const std::vector<const NodeInfo*> nodes = NodesWorthChecking(incoming.spec(), state);
  std::vector<const NodeInfo*> fitting;
  std::vector<const NodeInfo*> resolvable;
  std::map<std::string, int64_t> nodes_by_reason;
  unsigned blockers = kNodeItself;  // A new node may always help.
  for (const NodeInfo* node : nodes) {
    const std::optional<Rejection> rejection = filters.CheckNode(*node);
    if (!rejection) {
      fitting.push_back(node);
      continue;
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
