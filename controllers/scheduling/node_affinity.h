#pragma once

#include "proto/core/v1/node.pb.h"
#include "proto/core/v1/pod.pb.h"

// Which nodes a pod, or a volume, asks for.
namespace skiff::controllers {

// An empty term matches no node.
bool MatchesNodeSelectorTerm(const core::v1::NodeSelectorTerm& term, const core::v1::Node& node);
// Whether any of its terms does.
bool MatchesNodeSelector(const core::v1::NodeSelector& selector, const core::v1::Node& node);

// Both `nodeSelector` and the required node affinity. It does not look at `nodeName`.
bool MatchesRequiredNodeAffinity(const core::v1::PodSpec& pod, const core::v1::Node& node);

}  // namespace skiff::controllers
