#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "api/rollout/revisions.h"
#include "base/clock.h"
#include "proto/apps/v1/sets.pb.h"

// The history of a StatefulSet or DaemonSet, here called a set. It is kept in ControllerRevisions, which carry the
// bookkeeping annotations that a Deployment's ReplicaSets do. PickRollbackTarget and the apply record serve both.
namespace skiff::api {

// On the pods of both kinds, and on a DaemonSet's revisions.
inline constexpr char kControllerRevisionHashLabel[] = "controller-revision-hash";
// On a StatefulSet's revisions.
inline constexpr char kHistoryHashLabel[] = "controller.kubernetes.io/hash";

// A revision's data: the strategic merge patch that `kubectl rollout undo` sends to put the template back.
std::string RevisionData(const core::v1::PodTemplateSpec& pod_template);
// Nothing if the data is not such a patch.
std::optional<core::v1::PodTemplateSpec> TemplateOf(const apps::v1::ControllerRevision& revision);
// However its data is spelt, since Kubernetes' own controller may have written it.
bool HoldsTemplate(const apps::v1::ControllerRevision& revision, const core::v1::PodTemplateSpec& pod_template);

// The revision for the set's template, named and labelled with TemplateHash of that and status.collisionCount, and
// with those of the set's annotations that belong to a revision. Without an owner, which is the caller's to add.
apps::v1::ControllerRevision NewControllerRevision(const apps::v1::StatefulSet& set, int64_t number);
apps::v1::ControllerRevision NewControllerRevision(const apps::v1::DaemonSet& set, int64_t number);
// The value of whichever hash label it has.
std::string_view HashOf(const apps::v1::ControllerRevision& revision);

// Gives the current revision the annotations that the set has gained, so that a rollback does not drop them. The
// change cause stays the one that the revision was made with, as on Kubernetes. Returns whether anything changed.
bool FollowAnnotations(const meta::v1::ObjectMeta& set, apps::v1::ControllerRevision& current);

// Lowest revision first. Passes over those that the set does not control, or whose data holds no template.
std::vector<Revision> RevisionHistory(const meta::v1::ObjectMeta& set, const core::v1::PodTemplateSpec& pod_template,
                                      std::span<const apps::v1::ControllerRevision> revisions);

// Puts back the revision's template and annotations, and sets `updated_annotations` over them.
void RestoreRevision(apps::v1::StatefulSet& set, const Revision& revision, const StringMap& updated_annotations = {});
void RestoreRevision(apps::v1::DaemonSet& set, const Revision& revision, const StringMap& updated_annotations = {});

// From kProgressDeadlineAnnotation. If that is missing or no positive duration, the error's message is for the user.
Result<Duration> ProgressDeadlineOf(const meta::v1::ObjectMeta& set);

}  // namespace skiff::api
