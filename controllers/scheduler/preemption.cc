#include "controllers/scheduler/preemption.h"

#include <algorithm>
#include <limits>
#include <map>
#include <tuple>
#include <utility>

#include "api/wire.h"
#include "proto/policy/v1/policy.pb.h"

namespace skiff::controllers::scheduler {
namespace {

// In seconds. One that has not started is the youngest.
int64_t StartOf(const PlacedPod& pod) {
  const std::string_view time = api::wire::Dig(
      *pod.object->bytes, {core::v1::Pod::kStatusFieldNumber, core::v1::PodStatus::kStartTimeFieldNumber});
  if (time.empty()) return std::numeric_limits<int64_t>::max();
  return static_cast<int64_t>(api::wire::Find(time, meta::v1::Time::kSecondsFieldNumber).integer);
}

// The most important first. Those that are leaving anyway come last.
std::vector<const PlacedPod*> PodsBelow(int32_t priority, const NodeInfo& node) {
  using Importance = std::tuple<bool, int64_t, int64_t, std::string_view, std::string_view>;
  std::map<Importance, const PlacedPod*> ranked;
  for (auto at = node.pods.begin(); at != node.pods.end() && at->first < priority; ++at) {
    const PlacedPod& pod = *at->second;
    ranked[{pod.terminating, -int64_t{at->first}, StartOf(pod), pod.object->namespace_name, pod.object->name}] = &pod;
  }
  std::vector<const PlacedPod*> pods;
  for (const auto& [importance, pod] : ranked) pods.push_back(pod);
  return pods;
}

// The PodDisruptionBudgets, read as their namespaces come up.
class DisruptionBudgets {
 public:
  explicit DisruptionBudgets(const Cache& cache) : cache_(cache) {}

  // Moves to the front the pods whose removal, with that of those before them, would overdraw a budget. Returns how
  // many.
  size_t PutProtectedFirst(std::vector<const PlacedPod*>& pods) {
    std::map<const Budget*, int32_t> spent;
    std::vector<const PlacedPod*> ordered;
    std::vector<const PlacedPod*> unprotected;
    for (const PlacedPod* pod : pods) {
      bool overdraws = false;
      for (const Budget& budget : Of(pod->object->namespace_name)) {
        if (pod->terminating || !budget.selector.Matches(pod->info->identity.labels)) continue;
        if (budget.status.disrupted_pods().contains(std::string(pod->object->name))) continue;
        if (++spent[&budget] > budget.status.disruptions_allowed()) overdraws = true;
      }
      (overdraws ? ordered : unprotected).push_back(pod);
    }
    const size_t count = ordered.size();
    ordered.insert(ordered.end(), unprotected.begin(), unprotected.end());
    pods = std::move(ordered);
    return count;
  }

 private:
  struct Budget {
    api::LabelSelector selector;
    policy::v1::PodDisruptionBudgetStatus status;
  };

  const std::vector<Budget>& Of(std::string_view namespace_name) {
    const auto [entry, added] = by_namespace_.try_emplace(namespace_name);
    if (!added) return entry->second;
    for (const Object* object : cache_.List<policy::v1::PodDisruptionBudget>(namespace_name)) {
      const auto budget = object->Decode<policy::v1::PodDisruptionBudget>();
      const Result<api::LabelSelector> selector = api::LabelSelector::From(budget.spec().selector());
      if (budget.spec().has_selector() && selector.ok()) entry->second.push_back({*selector, budget.status()});
    }
    return entry->second;
  }

  const Cache& cache_;
  std::map<std::string_view, std::vector<Budget>> by_namespace_;
};

struct Victims {
  std::vector<const PlacedPod*> pods;
  int protected_pods = 0;
  unsigned blockers = 0;  // Not 0 if the pod would not fit even without all that it may preempt.
};

// Takes away every pod of lower priority, and then puts back as many as leave room.
Victims ChooseVictims(const NodeInfo& node, int32_t priority, Filters& filters, DisruptionBudgets& budgets) {
  std::vector<const PlacedPod*> lower = PodsBelow(priority, node);
  for (const PlacedPod* pod : lower) filters.Suppose(*pod, node, -1);
  Victims victims;
  if (const std::optional<Rejection> rejection = filters.CheckNode(node)) {
    victims = {.pods = std::move(lower), .blockers = rejection->blocker};
  } else {
    const size_t protected_pods = budgets.PutProtectedFirst(lower);
    for (size_t i = 0; i < lower.size(); ++i) {
      filters.Suppose(*lower[i], node, 1);
      if (!filters.CheckNode(node)) continue;
      filters.Suppose(*lower[i], node, -1);
      victims.pods.push_back(lower[i]);
      if (i < protected_pods) ++victims.protected_pods;
    }
  }
  for (const PlacedPod* pod : victims.pods) filters.Suppose(*pod, node, 1);
  return victims;
}

// In order: budgets overdrawn, the highest priority, the number and sum of priorities, and how long the most important
// victim has run. Pods that are leaving anyway do not count.
using Harm = std::tuple<int, int64_t, int64_t, int64_t>;

Harm HarmOf(const Victims& victims) {
  constexpr int64_t kPerVictim = int64_t{1} << 31;  // So that one of negative priority adds to the sum too.
  std::pair<int64_t, int64_t> most_important(std::numeric_limits<int64_t>::min(), 0);
  int64_t sum = 0;
  for (const PlacedPod* pod : victims.pods) {
    if (pod->terminating) continue;
    most_important = std::max(most_important, {pod->info->priority, -StartOf(*pod)});
    sum += pod->info->priority + kPerVictim;
  }
  return {victims.protected_pods, most_important.first, sum, most_important.second};
}

bool HasTerminatingPodBelow(int32_t priority, const NodeInfo& node) {
  for (auto at = node.pods.begin(); at != node.pods.end() && at->first < priority; ++at) {
    if (at->second->terminating) return true;
  }
  return false;
}

}  // namespace

bool MayPreempt(const core::v1::PodSpec& spec) { return spec.preemption_policy() != "Never"; }

Preemption Preempt(const IncomingPod& incoming, const ClusterState& state, Filters& filters, NodeList nodes) {
  constexpr int kMaxCandidates = 100;
  const int32_t priority = incoming.info.priority;
  if (!MayPreempt(incoming.spec())) return {};
  const NodeInfo* nominated = state.FindNode(incoming.pod.status().nominated_node_name());
  if (Contains(nodes, nominated) && HasTerminatingPodBelow(priority, *nominated)) return {.node = nominated};

  DisruptionBudgets budgets(state.cache());
  Preemption best;
  Harm least;
  int candidates = 0;
  for (const NodeInfo* node : nodes) {
    if (!node->HasPodBelow(priority)) continue;
    Victims victims = ChooseVictims(*node, priority, filters, budgets);
    best.blockers |= victims.blockers;
    if (victims.blockers != 0) continue;
    if (const Harm harm = HarmOf(victims); best.node == nullptr || harm < least) {
      least = harm;
      best.node = node;
      best.victims = std::move(victims.pods);
    }
    if (++candidates >= kMaxCandidates && std::get<0>(least) == 0) break;
  }
  return best;
}

}  // namespace skiff::controllers::scheduler
