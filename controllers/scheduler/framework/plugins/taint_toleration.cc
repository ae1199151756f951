#include "controllers/scheduler/framework/plugins/registry.h"
#include "controllers/scheduling/taints.h"

namespace skiff::controllers::scheduler {
namespace {

class TaintToleration final : public Filter {
 public:
  explicit TaintToleration(const Tolerations& tolerations) : tolerations_(tolerations) {}

  std::optional<Rejection> CheckNode(const NodeInfo& node) const override {
    const core::v1::Taint* taint = FindUntoleratedTaint(node.node.spec().taints(), tolerations_);
    if (taint == nullptr) return std::nullopt;
    return Unresolvable(kNodeItself,
                        fmt::format("node(s) had untolerated taint {{{}: {}}}", taint->key(), taint->value()));
  }

 private:
  const Tolerations& tolerations_;
};

}  // namespace

std::unique_ptr<Filter> TaintTolerationFilter(const IncomingPod& incoming, const ClusterState& /*state*/) {
  return std::make_unique<TaintToleration>(incoming.spec().tolerations());
}

Scores TaintTolerationScores(const IncomingPod& incoming, const ClusterState& /*state*/, NodeList nodes) {
  Scores untolerated;
  for (const NodeInfo* node : nodes) {
    untolerated.push_back(std::ranges::count_if(node->node.spec().taints(), [&](const core::v1::Taint& taint) {
      return taint.effect() == kPreferNoSchedule && FindToleration(incoming.spec().tolerations(), taint) == nullptr;
    }));
  }
  Scores scores = ScaledToHighest(std::move(untolerated));
  for (int64_t& score : scores) score = kMaxNodeScore - score;
  return scores;
}

}  // namespace skiff::controllers::scheduler
