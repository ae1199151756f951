#include <algorithm>
#include <cmath>
#include <utility>

#include "controllers/scheduler/framework/plugins/registry.h"

namespace skiff::controllers::scheduler {
namespace {

class NodeResources final : public Filter {
 public:
  explicit NodeResources(const PodInfo& info)
      : requests_(info.requests),
        common_(CommonResources::Of(requests_)),
        only_common_(std::ranges::all_of(requests_, [](const auto& request) {
          return request.first == "cpu" || request.first == "memory" || request.first == "pods";
        })) {}

  std::optional<Rejection> CheckNode(const NodeInfo& node) const override {
    if (only_common_ && supposed_.empty() && HasCommonRoom(node)) return std::nullopt;
    Rejection rejection{.blocker = kRoomOnNode, .resolvable = true};
    for (const auto& [name, wanted] : requests_) {
      const api::ResourceQuantity allocatable = node.allocatable.Get(name);
      if (wanted.zero() || node.requested.Get(name) + supposed_.Get(name) + wanted <= allocatable) continue;
      // The container node does not measure its disk.
      if (name == "ephemeral-storage" && !node.allocatable.Has(name)) continue;
      rejection.reasons.push_back(name == "pods" ? "Too many pods" : "Insufficient " + name);
      rejection.resolvable = rejection.resolvable && wanted <= allocatable;
    }
    if (rejection.reasons.empty()) return std::nullopt;
    return rejection;
  }

  void Suppose(const PlacedPod& pod, const NodeInfo& /*node*/, int sign) override {
    if (sign > 0) {
      supposed_ += pod.info->requests;
    } else {
      supposed_ -= pod.info->requests;
    }
  }

 private:
  bool HasCommonRoom(const NodeInfo& node) const {
    const CommonResources& used = node.common_requested;
    const CommonResources& all = node.common_allocatable;
    return used.cpu + common_.cpu <= all.cpu && used.memory + common_.memory <= all.memory &&
           used.pods + common_.pods <= all.pods;
  }

  const api::ResourceList& requests_;
  const CommonResources common_;
  const bool only_common_;
  api::ResourceList supposed_;
};

// How much of the node's CPU and memory would be requested with the pod there, each from 0 to 1.
std::pair<double, double> RequestedShares(const CommonResources& pod, const NodeInfo& node) {
  const auto share = [&](api::ResourceQuantity CommonResources::* resource) {
    const double allocatable = (node.common_allocatable.*resource).Approximate();
    const double requested = (node.common_requested.*resource + pod.*resource).Approximate();
    return requested < allocatable ? requested / allocatable : 1;
  };
  return {share(&CommonResources::cpu), share(&CommonResources::memory)};
}

}  // namespace

std::unique_ptr<Filter> NodeResourcesFilter(const IncomingPod& incoming, const ClusterState& /*state*/) {
  return std::make_unique<NodeResources>(incoming.info);
}

// Rounded to the nearest, so that a node with room for anything scores the same with a few small pods as with none.
Scores LeastAllocatedScores(const IncomingPod& incoming, const ClusterState& /*state*/, NodeList nodes) {
  const CommonResources pod = CommonResources::Of(incoming.info.requests);
  Scores scores;
  for (const NodeInfo* node : nodes) {
    const auto [cpu, memory] = RequestedShares(pod, *node);
    scores.push_back(std::llround((1 - (cpu + memory) / 2) * kMaxNodeScore));
  }
  return scores;
}

// With 75% of the CPU and 25% of the memory requested, each is 25 points from their mean, and the score is 75.
Scores BalancedAllocationScores(const IncomingPod& incoming, const ClusterState& /*state*/, NodeList nodes) {
  const CommonResources pod = CommonResources::Of(incoming.info.requests);
  if (pod.cpu.zero() && pod.memory.zero()) return {};
  Scores scores;
  for (const NodeInfo* node : nodes) {
    const auto [cpu, memory] = RequestedShares(pod, *node);
    scores.push_back(std::llround((1 - std::abs(cpu - memory) / 2) * kMaxNodeScore));
  }
  return scores;
}

}  // namespace skiff::controllers::scheduler
