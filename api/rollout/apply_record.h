#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/clock.h"
#include "base/result.h"
#include "proto/meta/v1/meta.pb.h"

// An apply removes only what it knows it once applied. A rollback that restores a template without that knowledge
// leaves fields that no later apply removes, or that belong to whoever rolled back. So each revision keeps a record of
// its part of last-applied and of managedFields: the template, and the annotations that belong to a revision.
namespace skiff::api {

// Whether anyone applies to the Deployment, on the client or on the server.
bool IsApplied(const meta::v1::ObjectMeta& deployment);

// The value for kApplyRecordAnnotation on the current ReplicaSet; the metadata must include managedFields. Empty if the
// Deployment is not applied. It holds no times, so it changes only when what it records does.
std::string MakeApplyRecord(const meta::v1::ObjectMeta& deployment);
// The same, but `known` itself if that says the same, which spares compressing it.
std::string RefreshApplyRecord(const meta::v1::ObjectMeta& deployment, std::string_view known);

// For a Deployment whose template has returned to the record's revision, as have these `annotations` of its own.
// kBadRequest, and nothing changes, if the record is damaged.
Result<> RestoreApplyRecord(std::string_view record, const std::vector<std::string>& annotations, Time now,
                            meta::v1::ObjectMeta& deployment);

}  // namespace skiff::api
