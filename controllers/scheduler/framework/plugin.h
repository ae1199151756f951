#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "controllers/scheduler/framework/cluster_state.h"

// A plugin filters nodes, scores them, or both.
namespace skiff::controllers::scheduler {

// What would have to change for a node to take a pod, as bits. It decides when the pod is tried again.
enum Blocker : unsigned {
  kNodeItself = 1,  // Its labels, taints or state.
  kRoomOnNode = 2,
  kPodTopology = 4,  // Where certain pods are, on any node.
  kPodClaims = 8,
  kVolumeSupply = 16,
};

struct Rejection {
  Blocker blocker = kNodeItself;
  std::vector<std::string> reasons;
  bool resolvable = false;  // Preempting pods of the node might help.
};

inline Rejection Unresolvable(Blocker blocker, std::string reason) { return {blocker, {std::move(reason)}}; }
inline Rejection Resolvable(Blocker blocker, std::string reason) { return {blocker, {std::move(reason)}, true}; }

// Made for one attempt to schedule one pod, so it can work out in advance whatever holds for all nodes.
class Filter {
 public:
  virtual ~Filter() = default;

  // Why no node will do.
  virtual std::optional<Rejection> CheckPod() const { return std::nullopt; }
  virtual std::optional<Rejection> CheckNode(const NodeInfo& node) const = 0;
  // Supposes one pod more (1) or fewer (-1) on a node. Only that node is checked until this has been undone.
  virtual void Suppose(const PlacedPod& /*pod*/, const NodeInfo& /*node*/, int /*sign*/) {}
};

// Null if the plugin can have no objection to the pod.
using FilterPlugin = std::unique_ptr<Filter>(const IncomingPod& incoming, const ClusterState& state);

// As on Kubernetes, a cluster of no more nodes than this is always searched whole.
inline constexpr int kNodesAlwaysSearched = 100;

inline constexpr int64_t kMaxNodeScore = 100;
using NodeList = std::span<const NodeInfo* const>;
using Scores = std::vector<int64_t>;

// From 0 to kMaxNodeScore for each of the nodes that fit. Empty if the plugin likes them all the same.
using ScorePlugin = Scores(const IncomingPod& incoming, const ClusterState& state, NodeList nodes);

// Scales scores that are not negative so that the highest is kMaxNodeScore.
inline Scores ScaledToHighest(Scores scores) {
  const int64_t highest = std::ranges::max(scores);
  if (highest == 0) return {};
  for (int64_t& score : scores) score = score * kMaxNodeScore / highest;
  return scores;
}

}  // namespace skiff::controllers::scheduler
