#include "api/rollout/controller_revisions.h"

#include <absl/strings/str_replace.h>

#include <algorithm>
#include <tuple>

#include "api/codec.h"

namespace skiff::api {
namespace {

using apps::v1::ControllerRevision;
using core::v1::PodTemplateSpec;

Type RevisionTemplateType() { return {.prototype = &PodTemplateSpec::default_instance()}; }

// To a set, pod-template-hash is a label like any other.
bool SameSetTemplate(const PodTemplateSpec& a, const PodTemplateSpec& b) {
  return SameTemplate(a, b) &&
         ValueOf(a.metadata().labels(), kTemplateHashLabel) == ValueOf(b.metadata().labels(), kTemplateHashLabel);
}

template <typename Set>
ControllerRevision ControllerRevisionFor(const Set& set, const char* hash_label, int64_t number) {
  const PodTemplateSpec& pod_template = set.spec().template_();
  const std::string hash = TemplateHash(pod_template, set.status().collision_count());

  ControllerRevision revision;
  meta::v1::ObjectMeta& metadata = *revision.mutable_metadata();
  // As on Kubernetes, a DaemonSet whose name leaves no room for this gets no revision, and so no pods.
  metadata.set_name(fmt::format("{}-{}", set.metadata().name(), hash));
  metadata.set_namespace_(set.metadata().namespace_());
  *metadata.mutable_labels() = pod_template.metadata().labels();
  (*metadata.mutable_labels())[hash_label] = hash;
  for (const auto& [key, value] : set.metadata().annotations()) {
    if (BelongsToRevision(key)) (*metadata.mutable_annotations())[key] = value;
  }
  revision.mutable_data()->set_raw(RevisionData(pod_template));
  revision.set_revision(number);
  return revision;
}

}  // namespace

std::string RevisionData(const PodTemplateSpec& pod_template) {
  Json replacement = ToJson(RevisionTemplateType(), Encode(pod_template));
  replacement.get_object()["$patch"] = "replace";
  // Sorted and escaped as Go does it, since kubectl compares these bytes with a patch of its own.
  return absl::StrReplaceAll(
      fmt::format(R"({{"spec":{{"template":{}}}}})", SortedJsonText(replacement)),
      {{"&", R"(\u0026)"}, {"<", R"(\u003c)"}, {">", R"(\u003e)"}, {"\u2028", R"(\u2028)"}, {"\u2029", R"(\u2029)"}});
}

std::optional<PodTemplateSpec> TemplateOf(const ControllerRevision& revision) {
  const Json patch = ParseJson(revision.data().raw()).value_or(nullptr);
  const Json* replacement = Find(patch, "spec.template");
  if (replacement == nullptr || !replacement->is_object()) return std::nullopt;
  const Result<std::string> pod_template = FromJson(RevisionTemplateType(), *replacement);
  if (!pod_template.ok()) return std::nullopt;
  return Decode<PodTemplateSpec>(*pod_template);
}

bool HoldsTemplate(const ControllerRevision& revision, const PodTemplateSpec& pod_template) {
  const std::optional<PodTemplateSpec> held = TemplateOf(revision);
  return held && SameSetTemplate(*held, pod_template);
}

ControllerRevision NewControllerRevision(const apps::v1::StatefulSet& set, int64_t number) {
  return ControllerRevisionFor(set, kHistoryHashLabel, number);
}

ControllerRevision NewControllerRevision(const apps::v1::DaemonSet& set, int64_t number) {
  return ControllerRevisionFor(set, kControllerRevisionHashLabel, number);
}

std::string_view HashOf(const ControllerRevision& revision) {
  const std::string_view hash = ValueOf(revision.metadata().labels(), kHistoryHashLabel);
  return hash.empty() ? ValueOf(revision.metadata().labels(), kControllerRevisionHashLabel) : hash;
}

bool FollowAnnotations(const meta::v1::ObjectMeta& set, ControllerRevision& current) {
  StringMap& annotations = *current.mutable_metadata()->mutable_annotations();
  bool changed = false;
  for (const auto& [key, value] : set.annotations()) {
    if (!BelongsToRevision(key) || key == kChangeCauseAnnotation) continue;
    changed |= !annotations.contains(key) || annotations[key] != value;
    annotations[key] = value;
  }
  return changed;
}

std::vector<Revision> RevisionHistory(const meta::v1::ObjectMeta& set, const PodTemplateSpec& pod_template,
                                      std::span<const ControllerRevision> revisions) {
  std::vector<Revision> history;
  for (const ControllerRevision& revision : revisions) {
    const meta::v1::OwnerReference* owner = ControllerOf(revision.metadata());
    if (owner == nullptr || owner->uid() != set.uid()) continue;
    std::optional<PodTemplateSpec> held = TemplateOf(revision);
    if (!held) continue;
    const bool current = SameSetTemplate(*held, pod_template);
    history.push_back({.number = revision.revision(),
                       .pod_template = *std::move(held),
                       .annotations = revision.metadata().annotations(),
                       .healthy = ValueOf(revision.metadata().annotations(), kHealthyAnnotation) == "true",
                       .current = current,
                       .controller_revision = revision.metadata().name()});
  }
  std::sort(history.begin(), history.end(), [](const Revision& a, const Revision& b) {
    return std::tie(a.number, a.controller_revision) < std::tie(b.number, b.controller_revision);
  });
  return history;
}

void RestoreRevision(apps::v1::StatefulSet& set, const Revision& revision, const StringMap& updated_annotations) {
  RestoreAnnotations(*set.mutable_metadata(), revision, updated_annotations);
  *set.mutable_spec()->mutable_template_() = revision.pod_template;
}

void RestoreRevision(apps::v1::DaemonSet& set, const Revision& revision, const StringMap& updated_annotations) {
  RestoreAnnotations(*set.mutable_metadata(), revision, updated_annotations);
  *set.mutable_spec()->mutable_template_() = revision.pod_template;
}

Result<Duration> ProgressDeadlineOf(const meta::v1::ObjectMeta& set) {
  const std::string_view text = ValueOf(set.annotations(), kProgressDeadlineAnnotation);
  if (text.empty()) return Fail(Reason::kNotFound, "the annotation {} is missing", kProgressDeadlineAnnotation);
  const Result<Duration> deadline = ParseDuration(text);
  if (deadline.ok() && *deadline > Duration::zero()) return *deadline;
  return Fail(Reason::kBadRequest, "the annotation {} is {:?}, which is no positive duration such as 10m",
              kProgressDeadlineAnnotation, text);
}

}  // namespace skiff::api
