#include "api/rollout/revisions.h"

#include <algorithm>
#include <array>
#include <tuple>

#include "api/codec.h"
#include "base/random.h"
#include "base/text.h"

namespace skiff::api {
namespace {

using apps::v1::ReplicaSet;
using core::v1::PodTemplateSpec;

// Equal for templates that are the same but for pod-template-hash.
std::string ComparableTemplate(const PodTemplateSpec& pod_template) {
  meta::v1::ObjectMeta metadata = pod_template.metadata();
  metadata.mutable_labels()->erase(kTemplateHashLabel);
  const std::string head = Encode(metadata);
  return fmt::format("{}:{}{}", head.size(), head, Encode(pod_template.spec()));
}

std::string DigestOfComparable(std::string_view comparable) { return fmt::format("{:016x}", Fingerprint(comparable)); }

bool IsControlledBy(const meta::v1::ObjectMeta& metadata, const apps::v1::Deployment& deployment) {
  const meta::v1::OwnerReference* owner = ControllerOf(metadata);
  return owner != nullptr && owner->uid() == deployment.metadata().uid();
}

Revision RevisionIn(const ReplicaSet& set) {
  return {.number = RevisionOf(set.metadata()),
          .pod_template = WithoutTemplateHash(set.spec().template_()),
          .annotations = set.metadata().annotations(),
          .replica_set = set.metadata().name(),
          .healthy = ValueOf(set.metadata().annotations(), kHealthyAnnotation) == "true"};
}

bool StandsFor(const Revision& revision, const PodTemplateSpec& pod_template) {
  return ValueOf(revision.annotations, kSourceDigestAnnotation) == TemplateDigest(pod_template) ||
         SameTemplate(revision.pod_template, pod_template);
}

// A ReplicaSet with the same template speaks for the saved revision, and inherits its good name.
void MergeSavedRevision(std::vector<Revision>& history, Revision saved) {
  const std::string_view source = ValueOf(saved.annotations, kSourceDigestAnnotation);
  bool redundant = false;
  for (Revision& revision : history) {
    const bool same_source = !source.empty() && ValueOf(revision.annotations, kSourceDigestAnnotation) == source;
    const bool same = same_source || StandsFor(revision, saved.pod_template);
    revision.healthy |= same;
    redundant |= same || revision.number == saved.number;
  }
  if (!redundant) history.push_back(std::move(saved));
}

std::string DescribeRevisions(std::span<const Revision> history) {
  if (history.empty()) return "there are no revisions yet";
  std::string text = history.size() == 1 ? "the only revision is " : "the revisions are ";
  for (const Revision& revision : history) {
    if (&revision != history.data()) text += ", ";
    text += std::to_string(revision.number);
    if (revision.current) text += " (current)";
  }
  return text;
}

Type SavedTemplateType() { return {.prototype = &PodTemplateSpec::default_instance()}; }

}  // namespace

bool FixesApply(const meta::v1::ObjectMeta& deployment) {
  return ValueOf(deployment.annotations(), kFixesAnnotation) != "off";
}

bool IsBookkeeping(std::string_view annotation) {
  constexpr std::array<std::string_view, 4> kBookkeeping = {kHealthyAnnotation, kSourceDigestAnnotation,
                                                            kApplyRecordAnnotation, kAbandonedAnnotation};
  return Contains(kBookkeeping, annotation);
}

bool BelongsToRevision(std::string_view annotation) {
  constexpr std::array<std::string_view, 8> kStayInPlace = {"kubectl.kubernetes.io/last-applied-configuration",
                                                            "deprecated.deployment.rollback.to",
                                                            kRevisionAnnotation,
                                                            kRevisionHistoryAnnotation,
                                                            kDesiredReplicasAnnotation,
                                                            kMaxReplicasAnnotation,
                                                            kTemplateGenerationAnnotation,
                                                            kRequestIdAnnotation};
  return !Contains(kStayInPlace, annotation) && !IsBookkeeping(annotation);
}

int64_t RevisionOf(const meta::v1::ObjectMeta& metadata) {
  // The bound leaves room to count on from whatever someone wrote there.
  const int64_t number = ParseInteger(ValueOf(metadata.annotations(), kRevisionAnnotation)).value_or(0);
  return number > 0 && number < INT64_MAX ? number : 0;
}

PodTemplateSpec WithoutTemplateHash(PodTemplateSpec pod_template) {
  if (pod_template.has_metadata()) pod_template.mutable_metadata()->mutable_labels()->erase(kTemplateHashLabel);
  return pod_template;
}

bool SameTemplate(const PodTemplateSpec& a, const PodTemplateSpec& b) {
  return ComparableTemplate(a) == ComparableTemplate(b);
}

std::string TemplateDigest(const PodTemplateSpec& pod_template) {
  return DigestOfComparable(ComparableTemplate(pod_template));
}

std::string TemplateHash(const PodTemplateSpec& pod_template, int32_t collisions) {
  constexpr int kHashLength = 10;
  return Random(Fingerprint(fmt::format("{}/{}", collisions, ComparableTemplate(pod_template)))).Suffix(kHashLength);
}

std::optional<size_t> FindCurrent(const PodTemplateSpec& pod_template, std::span<const ReplicaSet> sets, bool fixes) {
  const auto oldest = [&](const auto& matches) {
    const auto age = [&](size_t i) {
      return std::tuple(sets[i].metadata().creation_timestamp().seconds(), std::string_view(sets[i].metadata().name()));
    };
    std::optional<size_t> found;
    for (size_t i = 0; i < sets.size(); ++i) {
      if ((!found || age(i) < age(*found)) && matches(sets[i])) found = i;
    }
    return found;
  };
  const std::string wanted = ComparableTemplate(pod_template);
  const std::string digest = DigestOfComparable(wanted);
  const auto made_from_it = [&](const ReplicaSet& set) {
    return fixes && ValueOf(set.metadata().annotations(), kSourceDigestAnnotation) == digest;
  };
  if (const std::optional<size_t> found = oldest(made_from_it)) return found;
  return oldest([&](const ReplicaSet& set) { return ComparableTemplate(set.spec().template_()) == wanted; });
}

std::vector<Revision> RevisionHistory(const apps::v1::Deployment& deployment, std::span<const ReplicaSet> sets,
                                      const apps::v1::ControllerRevision* saved) {
  std::vector<Revision> history;
  for (const ReplicaSet& set : sets) {
    if (IsControlledBy(set.metadata(), deployment) && RevisionOf(set.metadata()) > 0) {
      history.push_back(RevisionIn(set));
    }
  }
  if (saved != nullptr && IsControlledBy(saved->metadata(), deployment)) {
    if (std::optional<Revision> revision = ReadSavedRevision(*saved)) MergeSavedRevision(history, *std::move(revision));
  }
  for (Revision& revision : history) revision.current = StandsFor(revision, deployment.spec().template_());
  std::sort(history.begin(), history.end(), [](const Revision& a, const Revision& b) {
    return std::tie(a.number, a.replica_set) < std::tie(b.number, b.replica_set);
  });
  return history;
}

Result<Revision> PickRollbackTarget(std::span<const Revision> history, const apps::v1::RollbackConfig& wanted) {
  const bool by_number = wanted.revision() != 0;
  const auto found = std::find_if(history.rbegin(), history.rend(), [&](const Revision& revision) {
    return (by_number ? revision.number == wanted.revision() : !revision.current) &&
           (revision.healthy || !wanted.last_healthy());
  });
  if (found != history.rend()) return *found;
  return Fail(Reason::kNotFound, "there is no {}{}; {}",
              by_number ? fmt::format("revision {}", wanted.revision()) : "other revision",
              wanted.last_healthy() ? " that rolled out completely" : " to return to", DescribeRevisions(history));
}

void RestoreRevision(apps::v1::Deployment& deployment, const Revision& revision, const StringMap& updated_annotations) {
  RestoreAnnotations(*deployment.mutable_metadata(), revision, updated_annotations);
  *deployment.mutable_spec()->mutable_template_() = revision.pod_template;
  deployment.mutable_spec()->clear_rollback_to();
}

void RestoreAnnotations(meta::v1::ObjectMeta& workload, const Revision& revision,
                        const StringMap& updated_annotations) {
  const auto restored = [](std::string_view key) {
    return BelongsToRevision(key) && key != kAutoRollbackAnnotation && key != kProgressDeadlineAnnotation &&
           key != kFixesAnnotation;
  };
  StringMap annotations;
  for (const auto& [key, value] : workload.annotations()) {
    if (!restored(key)) annotations[key] = value;
  }
  for (const auto& [key, value] : revision.annotations) {
    if (restored(key)) annotations[key] = value;
  }
  for (const auto& [key, value] : updated_annotations) annotations[key] = value;
  workload.mutable_annotations()->swap(annotations);
}

std::string SavedRevisionName(std::string_view deployment) {
  constexpr size_t kMaxPrefixLength = 240;  // Names end at 253 characters.
  if (deployment.size() <= kMaxPrefixLength) return fmt::format("{}-last-healthy", deployment);
  return fmt::format("{:016x}-last-healthy", Fingerprint(deployment));
}

apps::v1::ControllerRevision SaveRevision(const apps::v1::Deployment& deployment, const ReplicaSet& set) {
  const Revision revision = RevisionIn(set);
  apps::v1::ControllerRevision saved;
  meta::v1::ObjectMeta& metadata = *saved.mutable_metadata();
  metadata.set_name(SavedRevisionName(deployment.metadata().name()));
  metadata.set_namespace_(deployment.metadata().namespace_());
  *metadata.mutable_labels() = revision.pod_template.metadata().labels();
  for (const auto& [key, value] : revision.annotations) {
    if (BelongsToRevision(key) || IsBookkeeping(key)) (*metadata.mutable_annotations())[key] = value;
  }
  // Sorted, as a patch of the metadata would leave it, which must not count as a change of the data.
  saved.mutable_data()->set_raw(SortedJsonText(ToJson(SavedTemplateType(), Encode(revision.pod_template))));
  saved.set_revision(revision.number);
  return saved;
}

std::optional<Revision> ReadSavedRevision(const apps::v1::ControllerRevision& saved) {
  if (ValueOf(saved.metadata().annotations(), kHealthyAnnotation) != "true" || saved.revision() <= 0) return {};
  const Result<std::string> pod_template = FromJsonText(SavedTemplateType(), saved.data().raw());
  if (!pod_template.ok()) return {};
  return Revision{.number = saved.revision(),
                  .pod_template = Decode<PodTemplateSpec>(*pod_template),
                  .annotations = saved.metadata().annotations(),
                  .healthy = true};
}

}  // namespace skiff::api
