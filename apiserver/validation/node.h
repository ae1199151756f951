#pragma once

#include "apiserver/validation/validation.h"
#include "proto/core/v1/node.pb.h"

namespace skiff::apiserver {

// All of it but its metadata's general rules, since a node is created with its status.
void ValidateNode(const core::v1::Node& node, const FieldPath& root);
void ValidateNodeStatus(const core::v1::NodeStatus& status, const FieldPath& at);

}  // namespace skiff::apiserver
