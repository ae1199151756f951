#pragma once

#include "base/text.h"
#include "controllers/node/address_pool.h"
#include "controllers/node/node_status.h"

// These stand for node-1, from when it was the only node.
namespace skiff::controllers {

inline Plan PlanSimulatedNode(const core::v1::Node* node, Time now) {
  return PlanSimulatedNode(node, {1, kNumberedNodeAddresses.At(0)}, now);
}

inline Plan PlanSimulatedPod(const core::v1::Pod& pod, PodMemory& memory, Time now) {
  const size_t version = ParseInteger<size_t>(pod.metadata().resource_version()).value_or(0);
  return PlanSimulatedPod(pod, {kNumberedNodeAddresses.At(0), kPodAddresses.At(version)}, memory, now);
}

}  // namespace skiff::controllers
