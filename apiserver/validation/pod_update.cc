#include "apiserver/validation/pod_update.h"

#include <algorithm>

#include "apiserver/validation/profile_annotations.h"

namespace skiff::apiserver {
namespace {

bool HasEntry(const api::StringMap& map, const std::string& key, const std::string& value) {
  const auto found = map.find(key);
  return found != map.end() && found->second == value;
}

// An empty term matches no node, so adding to it would widen the choice.
bool NarrowsNodeTerm(const core::v1::NodeSelectorTerm& term, const core::v1::NodeSelectorTerm& old) {
  const auto extends = [](const auto& now, const auto& before) {
    return now.size() >= before.size() && std::equal(before.begin(), before.end(), now.begin(), SameMessage);
  };
  if (old.ByteSizeLong() == 0) return term.ByteSizeLong() == 0;
  return extends(term.match_expressions(), old.match_expressions()) && extends(term.match_fields(), old.match_fields());
}

}  // namespace

void ValidateFixedPodAnnotations(const api::StringMap& annotations, const api::StringMap& old, const FieldPath& at) {
  const auto fixed = [](const std::string& key) {
    return key == "kubernetes.io/config.mirror" || IsAppArmorAnnotation(key);
  };
  for (const auto& [key, value] : old) {
    if (fixed(key) && !HasEntry(annotations, key, value)) at.Key(key).Forbidden("may not be removed or updated");
  }
  for (const auto& [key, value] : annotations) {
    if (fixed(key) && !old.contains(key)) at.Key(key).Forbidden("may not be added");
  }
}

void ValidateNarrowedPlacement(const core::v1::PodSpec& spec, const core::v1::PodSpec& old, const FieldPath& at) {
  for (const auto& [key, value] : old.node_selector()) {
    if (!HasEntry(spec.node_selector(), key, value)) at("nodeSelector").Invalid("may only be added to");
  }
  const auto& terms = spec.affinity().node_affinity().required_during_scheduling_ignored_during_execution();
  const auto& before = old.affinity().node_affinity().required_during_scheduling_ignored_during_execution();
  if (before.node_selector_terms().empty()) return;
  constexpr std::string_view kTerms =
      "affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms";
  if (terms.node_selector_terms_size() != before.node_selector_terms_size())
    return at(kTerms).Invalid("may not gain or lose a term, once it has one");
  for (int i = 0; i < before.node_selector_terms_size(); ++i) {
    if (!NarrowsNodeTerm(terms.node_selector_terms(i), before.node_selector_terms(i)))
      at(kTerms, i).Invalid("may only be added to");
  }
}

}  // namespace skiff::apiserver
