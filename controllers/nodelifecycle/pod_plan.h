#pragma once

#include <optional>

#include "controllers/runner/plan.h"
#include "controllers/scheduling/taints.h"
#include "proto/core/v1/pod.pb.h"

namespace skiff::controllers::nodelifecycle {

// What is wrong with a node, as far as it bears on the pods there.
struct NodeTrouble {
  bool gone = false;
  bool not_ready = false;
  bool out_of_service = false;  // It is not Ready, and someone has vouched that nothing runs there.
  Taints no_execute;

  bool any() const { return gone || not_ready || out_of_service || !no_execute.empty(); }
};

// No object records these. As in Kubernetes, a restart forgets them, and each wait starts again.
struct PodHistory {
  std::optional<Time> orphaned_since;
  std::optional<Time> tainted_since;
  // It has turned not Ready since its node did. If it is Ready again, a kubelet says so, and has the last word.
  bool marked_not_ready = false;
};

// Marks a pod not Ready with its node, evicts it by NoExecute taints, and removes it if no kubelet will.
Plan PlanPod(core::v1::Pod pod, const NodeTrouble& node, PodHistory& history, Time now);

}  // namespace skiff::controllers::nodelifecycle
