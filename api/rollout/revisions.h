#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "api/object.h"
#include "base/result.h"
#include "proto/apps/v1/deployment.pb.h"

// A Deployment's revisions, and going back to one. Every rollback design is built on these functions.
namespace skiff::api {

inline constexpr char kTemplateHashLabel[] = "pod-template-hash";

inline constexpr char kRevisionAnnotation[] = "deployment.kubernetes.io/revision";
inline constexpr char kRevisionHistoryAnnotation[] = "deployment.kubernetes.io/revision-history";
inline constexpr char kDesiredReplicasAnnotation[] = "deployment.kubernetes.io/desired-replicas";
inline constexpr char kMaxReplicasAnnotation[] = "deployment.kubernetes.io/max-replicas";
inline constexpr char kChangeCauseAnnotation[] = "kubernetes.io/change-cause";
inline constexpr char kTemplateGenerationAnnotation[] = "deprecated.daemonset.template.generation";

// The user's, on a workload: "true" asks for a rollback when the progress deadline is missed.
inline constexpr char kAutoRollbackAnnotation[] = "rollout.skiff/auto-rollback";
// The user's too: that deadline, for the kinds whose spec has none.
inline constexpr char kProgressDeadlineAnnotation[] = "rollout.skiff/progress-deadline";
// The user's too: "off" has this one workload behave as on Kubernetes.
inline constexpr char kFixesAnnotation[] = "rollout.skiff/fixes";
// The server's, on a workload: the requestID of its last rollback.
inline constexpr char kRequestIdAnnotation[] = "rollback.skiff/request-id";
// Bookkeeping, on ReplicaSets and ControllerRevisions.
inline constexpr char kHealthyAnnotation[] = "rollout.skiff/healthy";
inline constexpr char kSourceDigestAnnotation[] = "rollout.skiff/source-digest";
inline constexpr char kApplyRecordAnnotation[] = "rollout.skiff/apply-record";
// The revision that an automatic rollback gave up on.
inline constexpr char kAbandonedAnnotation[] = "rollout.skiff/abandoned";

// False if the Deployment has turned the fixes off for itself.
bool FixesApply(const meta::v1::ObjectMeta& deployment);

// Whether an annotation is bookkeeping, which must never reach a Deployment.
bool IsBookkeeping(std::string_view annotation);
// Whether an annotation is copied from a Deployment to its current ReplicaSet, and back again by a rollback.
bool BelongsToRevision(std::string_view annotation);

// 0 if the object has no revision, or a malformed one.
int64_t RevisionOf(const meta::v1::ObjectMeta& metadata);

core::v1::PodTemplateSpec WithoutTemplateHash(core::v1::PodTemplateSpec pod_template);
// Both of these ignore the pod-template-hash label.
bool SameTemplate(const core::v1::PodTemplateSpec& a, const core::v1::PodTemplateSpec& b);
std::string TemplateDigest(const core::v1::PodTemplateSpec& pod_template);
// The pod-template-hash of a ReplicaSet made from this template.
std::string TemplateHash(const core::v1::PodTemplateSpec& pod_template, int32_t collisions);

// Which ReplicaSet runs the template: the oldest that was made from it, whatever admission then did to it, or else
// the oldest whose template is equal. Without `fixes` only equality counts.
std::optional<size_t> FindCurrent(const core::v1::PodTemplateSpec& pod_template,
                                  std::span<const apps::v1::ReplicaSet> sets, bool fixes = true);

struct Revision {
  int64_t number = 0;
  core::v1::PodTemplateSpec pod_template;  // Without pod-template-hash.
  StringMap annotations;                   // All of them, bookkeeping included.
  std::string replica_set;                 // Empty if only the saved copy is left.
  bool healthy = false;                    // It once rolled out completely.
  bool current = false;                    // It stands for the Deployment's template.
  std::string controller_revision;         // What holds it, for a StatefulSet or DaemonSet.
};

// Lowest revision first. Passes over objects that the Deployment does not control, so `sets` may be a whole
// namespace's. `saved` is the ControllerRevision called SavedRevisionName, or null.
std::vector<Revision> RevisionHistory(const apps::v1::Deployment& deployment,
                                      std::span<const apps::v1::ReplicaSet> sets,
                                      const apps::v1::ControllerRevision* saved = nullptr);

// The revision that a rollback returns to, which may be the current one if it was asked for by number. Else
// kNotFound, and the message lists the revisions there are.
Result<Revision> PickRollbackTarget(std::span<const Revision> history, const apps::v1::RollbackConfig& wanted);

// Puts back the revision's template and annotations, sets `updated_annotations` over them, and clears
// spec.rollbackTo. Nothing else changes.
void RestoreRevision(apps::v1::Deployment& deployment, const Revision& revision,
                     const StringMap& updated_annotations = {});
// The annotations' part of that. Those by which the user steers rollouts are left alone.
void RestoreAnnotations(meta::v1::ObjectMeta& workload, const Revision& revision, const StringMap& updated_annotations);

// Each Deployment keeps its last superseded healthy revision in one ControllerRevision.
std::string SavedRevisionName(std::string_view deployment);
// Without an owner, which is the caller's to add.
apps::v1::ControllerRevision SaveRevision(const apps::v1::Deployment& deployment, const apps::v1::ReplicaSet& set);
// Nothing unless SaveRevision could have made the object.
std::optional<Revision> ReadSavedRevision(const apps::v1::ControllerRevision& saved);

}  // namespace skiff::api
