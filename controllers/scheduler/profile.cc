#include "controllers/scheduler/profile.h"

#include <tuple>
#include <utility>

#include "controllers/scheduler/framework/plugins/registry.h"

namespace skiff::controllers::scheduler {
namespace {

constexpr FilterPlugin* kFiltersOfOneNode[] = {NodeUnschedulableFilter, TaintTolerationFilter, NodeAffinityFilter,
                                               NodePortsFilter,         NodeResourcesFilter,   VolumeRestrictionsFilter,
                                               VolumeBindingFilter};
constexpr FilterPlugin* kFiltersOfPodTopology[] = {PodTopologySpreadFilter, InterPodAffinityFilter};

constexpr std::pair<ScorePlugin*, int64_t> kWeightedScorePlugins[] = {
    {TaintTolerationScores, 3},  {NodeAffinityScores, 2},   {PodTopologySpreadScores, 2},
    {InterPodAffinityScores, 2}, {LeastAllocatedScores, 1}, {BalancedAllocationScores, 1}};

}  // namespace

Filters::Filters(const IncomingPod& incoming, const ClusterState& state, Scope scope)
    : priority_(incoming.info.priority) {
  const auto add = [&](FilterPlugin* plugin) {
    if (std::unique_ptr<Filter> filter = plugin(incoming, state)) filters_.push_back(std::move(filter));
  };
  std::ranges::for_each(kFiltersOfOneNode, add);
  if (scope == Scope::kAll) std::ranges::for_each(kFiltersOfPodTopology, add);
}

std::optional<Rejection> Filters::CheckPod() const {
  for (const std::unique_ptr<Filter>& filter : filters_) {
    if (std::optional<Rejection> rejection = filter->CheckPod()) return rejection;
  }
  return std::nullopt;
}

std::optional<Rejection> Filters::CheckNode(const NodeInfo& node) {
  if (!node.nominated.empty()) {
    SupposeNominated(node, 1);
    std::optional<Rejection> rejection = FirstRejection(node);
    SupposeNominated(node, -1);
    if (rejection) return rejection;
  }
  return FirstRejection(node);
}

void Filters::Suppose(const PlacedPod& pod, const NodeInfo& node, int sign) {
  for (const std::unique_ptr<Filter>& filter : filters_) filter->Suppose(pod, node, sign);
}

std::optional<Rejection> Filters::FirstRejection(const NodeInfo& node) const {
  for (const std::unique_ptr<Filter>& filter : filters_) {
    if (std::optional<Rejection> rejection = filter->CheckNode(node)) return rejection;
  }
  return std::nullopt;
}

void Filters::SupposeNominated(const NodeInfo& node, int sign) {
  for (const PlacedPod* pod : node.nominated) {
    if (pod->info->priority >= priority_) Suppose(*pod, node, sign);
  }
}

const NodeInfo& BestNode(const IncomingPod& incoming, const ClusterState& state, NodeList nodes) {
  if (nodes.size() == 1) return *nodes[0];
  Scores totals(nodes.size());
  for (const auto& [plugin, weight] : kWeightedScorePlugins) {
    const Scores scores = plugin(incoming, state, nodes);
    for (size_t i = 0; i < scores.size(); ++i) totals[i] += weight * scores[i];
  }
  // Kubernetes draws lots between equals. Here the emptier node wins, and then the first, so that a run can be
  // repeated.
  const ClusterState::PodsByNode& siblings = state.PodsOfController(incoming.info.controller_uid);
  const auto rank = [&](size_t i) {
    const auto found = siblings.find(nodes[i]);
    return std::tuple(-totals[i], found == siblings.end() ? 0 : found->second.staying, nodes[i]->pods.size());
  };
  size_t best = 0;
  for (size_t i = 1; i < nodes.size(); ++i) {
    if (totals[i] >= totals[best] && rank(i) < rank(best)) best = i;
  }
  return *nodes[best];
}

}  // namespace skiff::controllers::scheduler
