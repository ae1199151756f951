// Cordoned nodes, and those that are not Ready. The second is left to a taint in Kubernetes, but here the controller
// that sets it may be off.

#include "controllers/scheduler/framework/plugins/registry.h"
#include "controllers/scheduling/taints.h"

namespace skiff::controllers::scheduler {
namespace {

class NodeUnschedulable final : public Filter {
 public:
  explicit NodeUnschedulable(const Tolerations& tolerations) : tolerations_(tolerations) {}

  std::optional<Rejection> CheckNode(const NodeInfo& node) const override {
    if (node.node.spec().unschedulable() && !Tolerates(kTaintUnschedulable)) {
      return Unresolvable(kNodeItself, "node(s) were unschedulable");
    }
    if (node.ready || Tolerates(kTaintNotReady) || IsTaintedAsUnready(node)) return std::nullopt;
    return Unresolvable(kNodeItself, fmt::format("node(s) had untolerated taint {{{}: }}", kTaintNotReady));
  }

 private:
  bool Tolerates(std::string_view key) const {
    return FindToleration(tolerations_, MakeTaint(key, kNoSchedule)) != nullptr;
  }

  static bool IsTaintedAsUnready(const NodeInfo& node) {
    return std::ranges::any_of(node.node.spec().taints(), [](const core::v1::Taint& taint) {
      return taint.effect() == kNoSchedule && (taint.key() == kTaintNotReady || taint.key() == kTaintUnreachable);
    });
  }

  const Tolerations& tolerations_;
};

}  // namespace

std::unique_ptr<Filter> NodeUnschedulableFilter(const IncomingPod& incoming, const ClusterState& /*state*/) {
  return std::make_unique<NodeUnschedulable>(incoming.spec().tolerations());
}

}  // namespace skiff::controllers::scheduler
