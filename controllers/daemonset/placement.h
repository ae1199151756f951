#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "controllers/runner/object.h"
#include "proto/core/v1/node.pb.h"
#include "proto/core/v1/pod.pb.h"

// Where a DaemonSet's pods belong. The scheduler binds them, so requests and ports are not weighed here.
namespace skiff::controllers {

enum class DaemonFit {
  kNone,
  kMayStay,  // A NoSchedule taint keeps a new pod off, but evicts none.
  kShouldRun,
};
// Of every node, by name.
using DaemonFits = std::map<std::string, DaemonFit, std::less<>>;

// Has the pod put up with a node that is cordoned, under pressure or out of reach, for ever.
void AddDaemonTolerations(core::v1::PodSpec& pod);
// For a pod that has those tolerations.
DaemonFit DaemonFitOf(const core::v1::PodSpec& pod, const core::v1::Node& node);

// Replaces the pod's required node affinity, which the node is known to meet, by one for the node's name.
void PinToNode(core::v1::PodSpec& pod, std::string_view node);
// The node that the pod is bound or pinned to. Empty if there is none.
std::string_view TargetNodeOf(const Object& pod);

}  // namespace skiff::controllers
