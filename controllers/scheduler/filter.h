#pragma once

#include <optional>
#include <span>
#include <string>

#include "base/result.h"
#include "proto/core/v1/node.pb.h"
#include "proto/core/v1/pod.pb.h"

namespace skiff::controllers {

// Why the pod cannot run on the node, in Kubernetes' words. Nothing if it can.
std::optional<std::string> WhyUnfit(const core::v1::PodSpec& pod, const core::v1::Node& node);

// The name of a node that fits; pods spread over several by their own names. The error counts the nodes by reason.
Result<std::string> ChooseNode(const core::v1::Pod& pod, std::span<const core::v1::Node> nodes);

// The fields of a demand that the scheduler does not weigh, such as for pod anti-affinity. Empty if there is none.
std::string UnweighedDemands(const core::v1::PodSpec& pod);

}  // namespace skiff::controllers
