#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "controllers/runner/plan.h"
#include "proto/core/v1/node.pb.h"

// How a simulated node registers itself, and what it reports.
namespace skiff::controllers {

// Of the nodes that --nodes makes, which count from 1.
std::string NumberedNodeName(int number);
// Nothing unless it is the name of one of the first `count`.
std::optional<int> NodeNumber(std::string_view name, int count);

// Its InternalIP. Empty if it has none but the loopback address, which Endpoints may not list.
std::string_view NodeAddressOf(const core::v1::Node& node);

struct NodeIdentity {
  std::optional<int> number;  // Nothing for a node that someone added.
  std::string address;        // For a node that has none.
};

// Keeps the node Ready unless it is down, and fills in what its status lacks. A null `node`, which must be a numbered
// one, is created.
Plan PlanSimulatedNode(const core::v1::Node* node, const NodeIdentity& identity, Time now);

}  // namespace skiff::controllers
