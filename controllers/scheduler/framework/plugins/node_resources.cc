#include <cmath>

#include "controllers/scheduler/framework/plugins/registry.h"

namespace skiff::controllers::scheduler {
namespace {

class NodeResources final : public Filter {
 public:
  explicit NodeResources(const PodInfo& info) : requests_(info.requests) {}

  std::optional<Rejection> CheckNode(const NodeInfo& node) const override {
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
  const api::ResourceList& requests_;
  api::ResourceList supposed_;
};

// How much of the node's resource would be requested with the pod there, from 0 to 1.
double RequestedShare(const PodInfo& pod, const NodeInfo& node, std::string_view resource) {
  const double allocatable = node.allocatable.Get(resource).Approximate();
  const double requested = (node.requested.Get(resource) + pod.requests.Get(resource)).Approximate();
  return requested < allocatable ? requested / allocatable : 1;
}

}  // namespace

std::unique_ptr<Filter> NodeResourcesFilter(const IncomingPod& incoming, const ClusterState& /*state*/) {
  return std::make_unique<NodeResources>(incoming.info);
}

// Rounded to the nearest, so that a node with room for anything scores the same with a few small pods as with none.
Scores LeastAllocatedScores(const IncomingPod& incoming, const ClusterState& /*state*/, NodeList nodes) {
  Scores scores;
  for (const NodeInfo* node : nodes) {
    const double shares = RequestedShare(incoming.info, *node, "cpu") + RequestedShare(incoming.info, *node, "memory");
    scores.push_back(std::llround((1 - shares / 2) * kMaxNodeScore));
  }
  return scores;
}

// With 75% of the CPU and 25% of the memory requested, each is 25 points from their mean, and the score is 75.
Scores BalancedAllocationScores(const IncomingPod& incoming, const ClusterState& /*state*/, NodeList nodes) {
  if (incoming.info.requests.Get("cpu").zero() && incoming.info.requests.Get("memory").zero()) return {};
  Scores scores;
  for (const NodeInfo* node : nodes) {
    const double gap = RequestedShare(incoming.info, *node, "cpu") - RequestedShare(incoming.info, *node, "memory");
    scores.push_back(std::llround((1 - std::abs(gap) / 2) * kMaxNodeScore));
  }
  return scores;
}

}  // namespace skiff::controllers::scheduler
