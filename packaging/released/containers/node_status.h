#pragma once

#include "client/typed.h"
#include "containers/node_status_controller.h"

namespace skiff::containers {

[[deprecated("use PlanNodeStatus")]] inline Result<> PublishNode(client::Client& client,
                                                                 std::string_view runtime_version,
                                                                 const Result<>& health, Time now) {
  const client::Typed<core::v1::Node> nodes(client, "");
  Result<core::v1::Node> node = nodes.Get(kNodeName);
  if (node.Is(Reason::kNotFound))
    node = nodes.Send(PlanNodeStatus(nullptr, runtime_version, health, now).stages[0][0].request);
  if (!node.ok()) return node.error();
  const controllers::Plan plan = PlanNodeStatus(&*node, runtime_version, health, now);
  if (!plan.stages.empty()) SKIFF_TRY(client.Do(plan.stages[0][0].request));
  return {};
}

}  // namespace skiff::containers
