// Affinity and anti-affinity between pods. It works both ways: the terms of the pods that are already placed bear on
// the incoming one too.

#include <map>
#include <unordered_map>

#include "controllers/scheduler/framework/plugins/registry.h"

namespace skiff::controllers::scheduler {
namespace {

// Sums by topology key and by that label's value.
class TopologySums {
 public:
  // A node without the label lies in no domain.
  void Add(const std::string& key, const NodeInfo& node, int64_t amount) {
    const std::string* value = node.Label(key);
    if (value == nullptr) return;
    sums_[key][*value] += amount;
    total_ += amount;
  }

  int64_t At(const std::string& key, const NodeInfo& node) const {
    const auto by_value = sums_.find(key);
    const std::string* value = node.Label(key);
    if (by_value == sums_.end() || value == nullptr) return 0;
    const auto found = by_value->second.find(*value);
    return found == by_value->second.end() ? 0 : found->second;
  }

  // Over all domains that the node lies in.
  int64_t Around(const NodeInfo& node) const {
    int64_t sum = 0;
    for (const auto& [key, by_value] : sums_) sum += At(key, node);
    return sum;
  }

  bool empty() const { return sums_.empty(); }
  int64_t total() const { return total_; }

 private:
  std::map<std::string, std::unordered_map<std::string_view, int64_t>> sums_;
  int64_t total_ = 0;
};

class InterPodAffinity final : public Filter {
 public:
  InterPodAffinity(const PodInfo& info, const ClusterState& state) : info_(info), cache_(state.cache()) {
    using PodCount = ClusterState::PodCount;
    if (!info.required_affinity.empty()) {
      state.VisitPodsMatching(info.required_affinity[0].selector, [&](const PodInfo& pod, const NodeInfo& node,
                                                                      PodCount n) { CountWanted(pod, node, n.all); });
    }
    for (const AffinityTerm& term : info.required_anti_affinity) {
      state.VisitPodsMatching(term.selector, [&](const PodInfo&, const NodeInfo& node, PodCount n) {
        avoided_.Add(term.topology_key, node, n.all);
      });
    }
    state.VisitPodsWithTermsFor(
        info.identity, [&](const PodInfo& pod, const NodeInfo& node, PodCount n) { CountAvoiding(pod, node, n.all); });
  }

  std::optional<Rejection> CheckNode(const NodeInfo& node) const override {
    if (!MeetsAffinity(node)) return Unresolvable(kPodTopology, "node(s) didn't match pod affinity rules");
    if (avoided_.Around(node) > 0) return Resolvable(kPodTopology, "node(s) didn't match pod anti-affinity rules");
    if (avoiding_.Around(node) > 0) {
      return Resolvable(kPodTopology, "node(s) didn't satisfy existing pods anti-affinity rules");
    }
    return std::nullopt;
  }

  void Suppose(const PlacedPod& pod, const NodeInfo& node, int sign) override {
    CountWanted(*pod.info, node, sign);
    for (const AffinityTerm& term : info_.required_anti_affinity) {
      if (term.selector.Matches(pod.info->identity, cache_)) avoided_.Add(term.topology_key, node, sign);
    }
    CountAvoiding(*pod.info, node, sign);
  }

 private:
  // One pod must match all of the affinity terms.
  bool IsWanted(const PodInfo& pod) const {
    return std::ranges::all_of(info_.required_affinity,
                               [&](const AffinityTerm& term) { return term.selector.Matches(pod.identity, cache_); });
  }

  void CountWanted(const PodInfo& pod, const NodeInfo& node, int count) {
    if (!IsWanted(pod)) return;
    for (const AffinityTerm& term : info_.required_affinity) wanted_.Add(term.topology_key, node, count);
  }

  void CountAvoiding(const PodInfo& pod, const NodeInfo& node, int count) {
    for (const AffinityTerm& term : pod.required_anti_affinity) {
      if (term.selector.Matches(info_.identity, cache_)) avoiding_.Add(term.topology_key, node, count);
    }
  }

  bool MeetsAffinity(const NodeInfo& node) const {
    bool has_company = true;
    for (const AffinityTerm& term : info_.required_affinity) {
      if (node.Label(term.topology_key) == nullptr) return false;
      has_company = has_company && wanted_.At(term.topology_key, node) > 0;
    }
    // Of pods that want each other's company, the first has to go somewhere.
    return has_company || (wanted_.total() == 0 && IsWanted(info_));
  }

  const PodInfo& info_;
  const Cache& cache_;
  TopologySums wanted_;    // Pods that the incoming one must be near.
  TopologySums avoided_;   // Pods that it must not be near.
  TopologySums avoiding_;  // Pods that must not be near it.
};

}  // namespace

std::unique_ptr<Filter> InterPodAffinityFilter(const IncomingPod& incoming, const ClusterState& state) {
  return std::make_unique<InterPodAffinity>(incoming.info, state);
}

Scores InterPodAffinityScores(const IncomingPod& incoming, const ClusterState& state, NodeList nodes) {
  constexpr int64_t kWeightOfRequiredAffinity = 1;
  const PodIdentity& identity = incoming.info.identity;
  TopologySums weights;
  for (const AffinityTerm& term : incoming.info.preferred_terms) {
    state.VisitPodsMatching(term.selector, [&](const PodInfo&, const NodeInfo& node, ClusterState::PodCount count) {
      weights.Add(term.topology_key, node, int64_t{term.weight} * count.all);
    });
  }
  state.VisitPodsWithTermsFor(identity, [&](const PodInfo& pod, const NodeInfo& node, ClusterState::PodCount count) {
    const auto weigh = [&](const AffinityTerm& term, int64_t weight) {
      if (term.selector.Matches(identity, state.cache())) weights.Add(term.topology_key, node, weight * count.all);
    };
    for (const AffinityTerm& term : pod.preferred_terms) weigh(term, term.weight);
    for (const AffinityTerm& term : pod.required_affinity) weigh(term, kWeightOfRequiredAffinity);
  });
  if (weights.empty()) return {};
  Scores scores;
  for (const NodeInfo* node : nodes) scores.push_back(weights.Around(*node));
  const int64_t lowest = std::ranges::min(scores);
  for (int64_t& score : scores) score -= lowest;
  return ScaledToHighest(std::move(scores));
}

}  // namespace skiff::controllers::scheduler
