#include "controllers/scheduler/framework/plugins/node_affinity.h"

#include "controllers/scheduler/framework/plugins/registry.h"
#include "controllers/scheduling/node_affinity.h"

namespace skiff::controllers::scheduler {
namespace {

class NodeAffinity final : public Filter {
 public:
  explicit NodeAffinity(const core::v1::PodSpec& spec) : spec_(spec) {}

  std::optional<Rejection> CheckNode(const NodeInfo& node) const override {
    if (MatchesRequiredNodeAffinity(spec_, node.node)) return std::nullopt;
    return Unresolvable(kNodeItself, kNodeAffinityMismatch);
  }

 private:
  const core::v1::PodSpec& spec_;
};

}  // namespace

std::optional<std::set<std::string_view>> NamedNodes(const core::v1::PodSpec& spec) {
  const core::v1::NodeSelector& required =
      spec.affinity().node_affinity().required_during_scheduling_ignored_during_execution();
  if (required.node_selector_terms().empty()) return std::nullopt;
  std::set<std::string_view> names;
  for (const core::v1::NodeSelectorTerm& term : required.node_selector_terms()) {
    const auto named = std::ranges::find_if(term.match_fields(), [](const core::v1::NodeSelectorRequirement& field) {
      return field.key() == "metadata.name" && field.operator_() == "In";
    });
    if (named == term.match_fields().end()) return std::nullopt;
    names.insert(named->values().begin(), named->values().end());
  }
  return names;
}

std::unique_ptr<Filter> NodeAffinityFilter(const IncomingPod& incoming, const ClusterState& /*state*/) {
  if (incoming.spec().node_selector().empty() && !incoming.spec().affinity().has_node_affinity()) return nullptr;
  return std::make_unique<NodeAffinity>(incoming.spec());
}

Scores NodeAffinityScores(const IncomingPod& incoming, const ClusterState& /*state*/, NodeList nodes) {
  const auto& terms = incoming.spec().affinity().node_affinity().preferred_during_scheduling_ignored_during_execution();
  if (terms.empty()) return {};
  Scores scores;
  for (const NodeInfo* node : nodes) {
    int64_t& score = scores.emplace_back();
    for (const core::v1::PreferredSchedulingTerm& term : terms) {
      if (MatchesNodeSelectorTerm(term.preference(), node->node)) score += term.weight();
    }
  }
  return ScaledToHighest(std::move(scores));
}

}  // namespace skiff::controllers::scheduler
