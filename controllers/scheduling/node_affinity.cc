#include "controllers/scheduling/node_affinity.h"

#include <algorithm>
#include <optional>
#include <string>

#include "base/text.h"

namespace skiff::controllers {
namespace {

const std::string* FindNodeLabel(const core::v1::Node& node, const std::string& key) {
  const auto found = node.metadata().labels().find(key);
  return found == node.metadata().labels().end() ? nullptr : &found->second;
}

// `value` is null if the node has no such label.
bool MeetsNodeRequirement(const core::v1::NodeSelectorRequirement& requirement, const std::string* value) {
  const std::string& op = requirement.operator_();
  if (op == "Exists" || op == "DoesNotExist") return (value != nullptr) == (op == "Exists");
  if (op == "In" || op == "NotIn") return (value != nullptr && Contains(requirement.values(), *value)) == (op == "In");
  if (value == nullptr || requirement.values_size() != 1) return false;
  const std::optional<int64_t> found = ParseInteger(*value);
  const std::optional<int64_t> bound = ParseInteger(requirement.values(0));
  return found && bound && (op == "Gt" ? *found > *bound : op == "Lt" && *found < *bound);
}

}  // namespace

bool MatchesNodeSelectorTerm(const core::v1::NodeSelectorTerm& term, const core::v1::Node& node) {
  for (const core::v1::NodeSelectorRequirement& requirement : term.match_expressions()) {
    if (!MeetsNodeRequirement(requirement, FindNodeLabel(node, requirement.key()))) return false;
  }
  for (const core::v1::NodeSelectorRequirement& requirement : term.match_fields()) {
    const std::string* field = requirement.key() == "metadata.name" ? &node.metadata().name() : nullptr;
    if (!MeetsNodeRequirement(requirement, field)) return false;
  }
  return !term.match_expressions().empty() || !term.match_fields().empty();
}

bool MatchesNodeSelector(const core::v1::NodeSelector& selector, const core::v1::Node& node) {
  return std::ranges::any_of(selector.node_selector_terms(),
                             [&](const auto& term) { return MatchesNodeSelectorTerm(term, node); });
}

bool MatchesRequiredNodeAffinity(const core::v1::PodSpec& pod, const core::v1::Node& node) {
  for (const auto& [key, wanted] : pod.node_selector()) {
    const std::string* value = FindNodeLabel(node, key);
    if (value == nullptr || *value != wanted) return false;
  }
  const core::v1::NodeAffinity& affinity = pod.affinity().node_affinity();
  return !affinity.has_required_during_scheduling_ignored_during_execution() ||
         MatchesNodeSelector(affinity.required_during_scheduling_ignored_during_execution(), node);
}

}  // namespace skiff::controllers
