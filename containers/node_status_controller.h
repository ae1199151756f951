#pragma once

#include <optional>
#include <string_view>

#include "containers/pod/state.h"
#include "controllers/runner/controller.h"
#include "proto/core/v1/node.pb.h"

namespace skiff::containers {

// Creates the Node if `node` is null, and else has its status describe this machine and the engine's health.
controllers::Plan PlanNodeStatus(const core::v1::Node* node, std::string_view runtime_version, const Result<>& health,
                                 Time now);

class NodeStatusController final : public controllers::Controller {
 public:
  NodeStatusController(controllers::Context context, const NodeState& node);

  void Notice(const controllers::Delta& delta) override;
  controllers::Plan Reconcile(const controllers::Key& key, Time now) override;

  // Until the first call, the Node is left alone.
  void SetHealth(Result<> health);

 private:
  const controllers::Context context_;
  const NodeState& node_;
  const controllers::Key key_ = controllers::KeyFor<core::v1::Node>("", kNodeName);
  std::optional<Result<>> health_;
};

}  // namespace skiff::containers
