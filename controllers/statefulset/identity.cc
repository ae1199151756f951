#include "controllers/statefulset/identity.h"

#include <set>
#include <utility>

#include "api/rollout/controller_revisions.h"
#include "base/text.h"
#include "controllers/history/pod_tally.h"
#include "controllers/runner/pod_control.h"

namespace skiff::controllers {
namespace {

constexpr char kStatefulPodNameLabel[] = "statefulset.kubernetes.io/pod-name";
constexpr char kStatefulPodIndexLabel[] = "apps.kubernetes.io/pod-index";

void SetIdentityLabels(meta::v1::ObjectMeta& pod, int64_t ordinal) {
  (*pod.mutable_labels())[kStatefulPodNameLabel] = pod.name();
  (*pod.mutable_labels())[kStatefulPodIndexLabel] = std::to_string(ordinal);
}

}  // namespace

std::optional<OrdinalName> ParseOrdinalName(std::string_view name) {
  const size_t dash = name.rfind('-');
  if (dash == std::string_view::npos) return std::nullopt;
  const std::string_view digits = name.substr(dash + 1);
  const std::optional<uint32_t> ordinal = ParseInteger<uint32_t>(digits);
  if (!ordinal || (digits.size() > 1 && digits.front() == '0')) return std::nullopt;
  return OrdinalName{name.substr(0, dash), *ordinal};
}

StatefulPod::StatefulPod(const Object& pod)
    : object(&pod), revision(RevisionLabelOf(pod)), has_identity(pod.meta().Label(kStatefulPodNameLabel) == pod.name) {}

std::string StatefulPodName(const apps::v1::StatefulSet& set, int64_t ordinal) {
  return fmt::format("{}-{}", set.metadata().name(), ordinal);
}

std::string ClaimNameStem(const apps::v1::StatefulSet& set, const core::v1::PersistentVolumeClaim& claim_template) {
  return fmt::format("{}-{}", claim_template.metadata().name(), set.metadata().name());
}

core::v1::Pod NewStatefulPod(const apps::v1::StatefulSet& set, const core::v1::PodTemplateSpec& pod_template,
                             const std::string& revision, int64_t ordinal) {
  core::v1::Pod pod = PodFromTemplate(pod_template, set);
  meta::v1::ObjectMeta& metadata = *pod.mutable_metadata();
  metadata.set_name(StatefulPodName(set, ordinal));
  SetIdentityLabels(metadata, ordinal);
  (*metadata.mutable_labels())[api::kControllerRevisionHashLabel] = revision;

  core::v1::PodSpec& spec = *pod.mutable_spec();
  spec.set_hostname(metadata.name());
  spec.set_subdomain(set.spec().service_name());
  // A claim takes the place of the template's volume of the same name.
  spec.clear_volumes();
  std::set<std::string_view> claimed;
  for (const core::v1::PersistentVolumeClaim& claim : set.spec().volume_claim_templates()) {
    if (!claimed.insert(claim.metadata().name()).second) continue;
    core::v1::Volume& volume = *spec.add_volumes();
    volume.set_name(claim.metadata().name());
    volume.mutable_volume_source()->mutable_persistent_volume_claim()->set_claim_name(
        fmt::format("{}-{}", ClaimNameStem(set, claim), ordinal));
  }
  for (const core::v1::Volume& volume : pod_template.spec().volumes()) {
    if (!claimed.contains(volume.name())) *spec.add_volumes() = volume;
  }
  return pod;
}

Action RestoreIdentityLabels(const Object& pod, int64_t ordinal) {
  auto labelled = pod.Decode<core::v1::Pod>();
  SetIdentityLabels(*labelled.mutable_metadata(), ordinal);
  return Update(labelled, "it lacks the label with its name")
      .WithEvent(NormalEvent("SuccessfulUpdate", fmt::format("Restored the labels of pod: {}", pod.name)));
}

}  // namespace skiff::controllers
