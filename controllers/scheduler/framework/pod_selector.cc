#include "controllers/scheduler/framework/pod_selector.h"

#include <utility>

#include "proto/core/v1/namespace.pb.h"

namespace skiff::controllers::scheduler {
namespace {

constexpr std::string_view kAnyNamespace = "*";

// For matchLabelKeys and mismatchLabelKeys. A key that the pod lacks demands nothing.
void CompareWithOwnLabels(meta::v1::LabelSelector& selector,
                          const google::protobuf::RepeatedPtrField<std::string>& keys, const char* op,
                          const PodIdentity& owner) {
  for (const std::string& key : keys) {
    const auto own = owner.labels.find(key);
    if (own == owner.labels.end()) continue;
    meta::v1::LabelSelectorRequirement& requirement = *selector.add_match_expressions();
    requirement.set_key(key);
    requirement.set_operator_(op);
    requirement.add_values(own->second);
  }
}

// Labels of which every matching pod has one. An empty label stands for any pod.
std::vector<std::pair<std::string_view, std::string_view>> DemandedLabels(const meta::v1::LabelSelector& selector) {
  std::vector<std::pair<std::string_view, std::string_view>> labels;
  for (const auto& [key, value] : selector.match_labels()) {
    if (labels.empty() || key < labels[0].first) labels.assign(1, {key, value});
  }
  for (const meta::v1::LabelSelectorRequirement& requirement : selector.match_expressions()) {
    if (!labels.empty() || requirement.operator_() != "In") continue;
    for (const std::string& value : requirement.values()) labels.emplace_back(requirement.key(), value);
  }
  if (labels.empty()) labels.emplace_back();
  return labels;
}

}  // namespace

PodIdentity::PodIdentity(const meta::v1::ObjectMeta& metadata)
    : namespace_name(metadata.namespace_()), labels(metadata.labels()) {
  for (const std::string_view space : {std::string_view(namespace_name), kAnyNamespace}) {
    buckets.push_back(BucketOf({space, "", ""}));
    for (const auto& [key, value] : labels) buckets.push_back(BucketOf({space, key, value}));
  }
}

PodSelector::PodSelector(const core::v1::PodAffinityTerm& term, const PodIdentity& owner)
    : namespaces_(term.namespaces().begin(), term.namespaces().end()) {
  if (!term.has_label_selector()) return;
  if (term.has_namespace_selector()) {
    Result<api::LabelSelector> parsed = api::LabelSelector::From(term.namespace_selector());
    if (parsed.ok()) namespace_labels_ = *std::move(parsed);
  } else if (namespaces_.empty()) {
    namespaces_.push_back(owner.namespace_name);
  }
  meta::v1::LabelSelector selector = term.label_selector();
  CompareWithOwnLabels(selector, term.match_label_keys(), "In", owner);
  CompareWithOwnLabels(selector, term.mismatch_label_keys(), "NotIn", owner);
  SelectLabels(selector);
}

PodSelector::PodSelector(const core::v1::TopologySpreadConstraint& constraint, const PodIdentity& owner)
    : namespaces_{owner.namespace_name} {
  if (!constraint.has_label_selector()) return;
  meta::v1::LabelSelector selector = constraint.label_selector();
  CompareWithOwnLabels(selector, constraint.match_label_keys(), "In", owner);
  // Here alone, an empty selector counts no pod.
  if (selector.ByteSizeLong() > 0) SelectLabels(selector);
}

bool PodSelector::Matches(const PodIdentity& pod, const Cache& cache) const {
  if (!labels_ || !labels_->Matches(pod.labels)) return false;
  if (Contains(namespaces_, pod.namespace_name)) return true;
  if (!namespace_labels_ || namespace_labels_->empty()) return namespace_labels_.has_value();
  const Object* space = cache.Find(KeyFor<core::v1::Namespace>("", pod.namespace_name));
  return space != nullptr && namespace_labels_->Matches(space->meta());
}

void PodSelector::SelectLabels(const meta::v1::LabelSelector& selector) {
  Result<api::LabelSelector> parsed = api::LabelSelector::From(selector);
  if (!parsed.ok()) return;
  labels_ = *std::move(parsed);
  for (const auto& [key, value] : DemandedLabels(selector)) {
    if (namespace_labels_) buckets_.push_back(BucketOf({kAnyNamespace, key, value}));
    for (const std::string& space : namespaces_) buckets_.push_back(BucketOf({space, key, value}));
  }
}

}  // namespace skiff::controllers::scheduler
