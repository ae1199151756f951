#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "controllers/scheduler/framework/plugin.h"

// Runs the plugins, in Kubernetes' order and with its weights.
namespace skiff::controllers::scheduler {

// All filters for one pod. The pod and the state must outlive it, unchanged.
class Filters {
 public:
  enum class Scope { kAll, kWithoutPodTopology };

  Filters(const IncomingPod& incoming, const ClusterState& state, Scope scope = Scope::kAll);

  std::optional<Rejection> CheckPod() const;
  // The first objection. The pod must fit both with and without the nominated pods that do not yield to it, since they
  // may come or not.
  std::optional<Rejection> CheckNode(const NodeInfo& node);
  void Suppose(const PlacedPod& pod, const NodeInfo& node, int sign);

 private:
  std::optional<Rejection> FirstRejection(const NodeInfo& node) const;
  void SupposeNominated(const NodeInfo& node, int sign);

  const int32_t priority_;
  std::vector<std::unique_ptr<Filter>> filters_;
};

// The one with the highest score, of nodes that fit. There must be one.
const NodeInfo& BestNode(const IncomingPod& incoming, const ClusterState& state, NodeList nodes);

}  // namespace skiff::controllers::scheduler
