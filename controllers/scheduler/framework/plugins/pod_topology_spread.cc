// A domain is the nodes that have one value of a constraint's topology key.

#include <cmath>
#include <iterator>
#include <set>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "controllers/scheduler/framework/plugins/registry.h"
#include "controllers/scheduling/node_affinity.h"
#include "controllers/scheduling/taints.h"

namespace skiff::controllers::scheduler {
namespace {

using SpreadConstraint = core::v1::TopologySpreadConstraint;
using SpreadConstraints = std::vector<const SpreadConstraint*>;
using PodsByDomain = std::unordered_map<std::string_view, int>;

SpreadConstraints ConstraintsThat(std::string_view when_unsatisfiable, const core::v1::PodSpec& spec) {
  SpreadConstraints constraints;
  for (const SpreadConstraint& constraint : spec.topology_spread_constraints()) {
    if (constraint.when_unsatisfiable() == when_unsatisfiable) constraints.push_back(&constraint);
  }
  return constraints;
}

bool HasTopologyKeys(const NodeInfo& node, const SpreadConstraints& constraints) {
  return std::ranges::all_of(constraints,
                             [&](const auto* each) { return node.Label(each->topology_key()) != nullptr; });
}

// Whether the node's pods count for the constraint, which is one of `all`.
bool CountsForSpread(const NodeInfo& node, const SpreadConstraint& constraint, const SpreadConstraints& all,
                     const core::v1::PodSpec& spec) {
  return node.exists && HasTopologyKeys(node, all) &&
         (constraint.node_affinity_policy() == "Ignore" || MatchesRequiredNodeAffinity(spec, node.node)) &&
         (constraint.node_taints_policy() != "Honor" ||
          FindUntoleratedTaint(node.node.spec().taints(), spec.tolerations()) == nullptr);
}

PodsByDomain CountPodsByDomain(const SpreadConstraint& constraint, const SpreadConstraints& all,
                               const PodSelector& selector, const IncomingPod& incoming, const ClusterState& state) {
  PodsByDomain counts;
  state.VisitPodsMatching(selector, [&](const PodInfo&, const NodeInfo& node, ClusterState::PodCount count) {
    if (!CountsForSpread(node, constraint, all, incoming.spec())) return;
    counts[*node.Label(constraint.topology_key())] += count.staying;
  });
  return counts;
}

class PodTopologySpread final : public Filter {
 public:
  PodTopologySpread(SpreadConstraints constraints, const IncomingPod& incoming, const ClusterState& state)
      : constraints_(std::move(constraints)), spec_(incoming.spec()), cache_(state.cache()) {
    for (const SpreadConstraint* constraint : constraints_) {
      Spread& spread = spreads_.emplace_back(Spread{constraint, PodSelector(*constraint, incoming.info.identity)});
      spread.counts_itself = spread.selector.Matches(incoming.info.identity, cache_);
      spread.pods = CountPodsByDomain(*constraint, constraints_, spread.selector, incoming, state);
      for (const auto& [name, node] : state.nodes()) {
        if (CountsForSpread(node, *constraint, constraints_, spec_))
          spread.pods[*node.Label(constraint->topology_key())];
      }
      for (const auto& [domain, pods] : spread.pods) spread.sizes.insert(pods);
    }
  }

  // With 2, 2 and 1 pods in three zones, a skew of 1 allows only the last: elsewhere it would be 2 + 1 - 1.
  std::optional<Rejection> CheckNode(const NodeInfo& node) const override {
    constexpr char kMismatch[] = "node(s) didn't match pod topology spread constraints";
    if (!HasTopologyKeys(node, constraints_)) {
      return Unresolvable(kNodeItself, fmt::format("{} (missing required label)", kMismatch));
    }
    for (const Spread& spread : spreads_) {
      const auto found = spread.pods.find(*node.Label(spread.constraint->topology_key()));
      const int pods = (found == spread.pods.end() ? 0 : found->second) + (spread.counts_itself ? 1 : 0);
      const bool too_few_domains = std::ssize(spread.sizes) < std::max(spread.constraint->min_domains(), 1);
      const int fewest = too_few_domains ? 0 : *spread.sizes.begin();
      if (pods - fewest > spread.constraint->max_skew()) return Resolvable(kPodTopology, kMismatch);
    }
    return std::nullopt;
  }

  void Suppose(const PlacedPod& pod, const NodeInfo& node, int sign) override {
    if (pod.terminating) return;
    for (Spread& spread : spreads_) {
      if (!spread.selector.Matches(pod.info->identity, cache_)) continue;
      if (!CountsForSpread(node, *spread.constraint, constraints_, spec_)) continue;
      int& pods = spread.pods.at(*node.Label(spread.constraint->topology_key()));
      spread.sizes.erase(spread.sizes.find(pods));
      spread.sizes.insert(pods += sign);
    }
  }

 private:
  struct Spread {
    const SpreadConstraint* constraint;
    PodSelector selector;
    bool counts_itself = false;
    PodsByDomain pods;  // With the empty domains.
    std::multiset<int> sizes;
  };

  const SpreadConstraints constraints_;
  const core::v1::PodSpec& spec_;
  const Cache& cache_;
  std::vector<Spread> spreads_;
};

// A pod weighs more where there are more domains to choose from. A larger skew waters the differences down.
void AddSpreadPenalties(const std::string& key, int max_skew, const PodsByDomain& pods, NodeList nodes,
                        std::vector<double>& penalties) {
  std::unordered_set<std::string_view> domains;
  for (const NodeInfo* node : nodes) {
    if (const std::string* domain = node->Label(key)) domains.insert(*domain);
  }
  const double weight = std::log(static_cast<double>(domains.size() + 2));
  for (size_t i = 0; i < nodes.size(); ++i) {
    const std::string* domain = nodes[i]->Label(key);
    if (domain == nullptr) continue;
    const auto found = pods.find(*domain);
    penalties[i] += (found == pods.end() ? 0 : found->second * weight) + (max_skew - 1);
  }
}

// Penalties of 2, 4 and 8 score 100, 75 and 25.
Scores ScoresOfPenalties(const std::vector<double>& penalties) {
  Scores scores;
  for (const double penalty : penalties) scores.push_back(std::llround(penalty));
  const auto [lowest, highest] = std::ranges::minmax(scores);
  for (int64_t& score : scores) score = kMaxNodeScore - (highest == 0 ? 0 : kMaxNodeScore * (score - lowest) / highest);
  return scores;
}

// What a pod without constraints gets: the pods of its controller keep apart, by node and by zone.
Scores WorkloadSpreadScores(const IncomingPod& incoming, const ClusterState& state, NodeList nodes) {
  static const std::pair<std::string, int> kDefaults[] = {{"kubernetes.io/hostname", 3},
                                                          {"topology.kubernetes.io/zone", 5}};
  const ClusterState::PodsByNode& siblings = state.PodsOfController(incoming.info.controller_uid);
  if (siblings.empty()) return {};
  // Of a workload that is spread wide, the nodes that are being scored stand for all.
  ClusterState::PodsByNode sample;
  const bool sampled = std::ssize(siblings) > kNodesAlwaysSearched;
  for (const NodeInfo* node : sampled ? nodes : NodeList()) {
    if (const auto found = siblings.find(node); found != siblings.end()) sample.insert(*found);
  }
  std::vector<double> penalties(nodes.size());
  for (const auto& [key, max_skew] : kDefaults) {
    PodsByDomain pods;
    for (const auto& [node, count] : sampled ? std::as_const(sample) : siblings) {
      const std::string* domain = node->exists ? node->Label(key) : nullptr;
      if (domain != nullptr && MatchesRequiredNodeAffinity(incoming.spec(), node->node)) pods[*domain] += count.staying;
    }
    AddSpreadPenalties(key, max_skew, pods, nodes, penalties);
  }
  return ScoresOfPenalties(penalties);
}

}  // namespace

std::unique_ptr<Filter> PodTopologySpreadFilter(const IncomingPod& incoming, const ClusterState& state) {
  SpreadConstraints hard = ConstraintsThat("DoNotSchedule", incoming.spec());
  if (hard.empty()) return nullptr;
  return std::make_unique<PodTopologySpread>(std::move(hard), incoming, state);
}

Scores PodTopologySpreadScores(const IncomingPod& incoming, const ClusterState& state, NodeList nodes) {
  if (incoming.spec().topology_spread_constraints().empty()) return WorkloadSpreadScores(incoming, state, nodes);
  const SpreadConstraints soft = ConstraintsThat("ScheduleAnyway", incoming.spec());
  std::vector<const NodeInfo*> labelled;
  std::ranges::copy_if(nodes, std::back_inserter(labelled),
                       [&](const auto* node) { return HasTopologyKeys(*node, soft); });
  if (soft.empty() || labelled.empty()) return {};
  std::vector<double> penalties(labelled.size());
  for (const SpreadConstraint* constraint : soft) {
    const PodSelector selector(*constraint, incoming.info.identity);
    AddSpreadPenalties(constraint->topology_key(), constraint->max_skew(),
                       CountPodsByDomain(*constraint, soft, selector, incoming, state), labelled, penalties);
  }
  const Scores of_labelled = ScoresOfPenalties(penalties);
  Scores scores(nodes.size());  // A node that lacks a key comes last.
  for (size_t i = 0, next = 0; next < labelled.size(); ++i) {
    if (nodes[i] == labelled[next]) scores[i] = of_labelled[next++];
  }
  return scores;
}

}  // namespace skiff::controllers::scheduler
