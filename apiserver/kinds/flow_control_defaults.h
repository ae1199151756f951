#pragma once

#include <vector>

#include "proto/flowcontrol/v1/flowcontrol.pb.h"

// The flow schemas and priority levels that every cluster starts with. Those called "exempt" and "catch-all" are fixed.
namespace skiff::apiserver {

std::vector<flowcontrol::v1::FlowSchema> DefaultFlowSchemas();
std::vector<flowcontrol::v1::PriorityLevelConfiguration> DefaultPriorityLevels();

}  // namespace skiff::apiserver
