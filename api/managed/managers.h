#pragma once

#include <string>
#include <string_view>

#include "api/managed/field_set.h"
#include "proto/meta/v1/meta.pb.h"

// The entries of metadata.managedFields.
namespace skiff::api {

using ManagerEntry = meta::v1::ManagedFieldsEntry;
using ManagerEntries = google::protobuf::RepeatedPtrField<ManagerEntry>;

// Where client-side apply keeps what it applied, and the name that it writes under.
inline constexpr char kLastAppliedKey[] = "kubectl.kubernetes.io/last-applied-configuration";
inline constexpr std::string_view kClientSideApplier = "kubectl-client-side-apply";

inline constexpr std::string_view kApplyOperation = "Apply";
inline constexpr std::string_view kUpdateOperation = "Update";
// Beyond this many entries for updates, the oldest are merged into one for "ancient-changes".
inline constexpr int kMaxUpdateManagers = 10;

// What makes an entry one manager's. An applier has one entry whichever version it applies; an updater, one for each.
struct ManagerId {
  std::string_view name;
  std::string_view operation;
  std::string_view api_version;
  std::string_view subresource;

  static ManagerId Of(const ManagerEntry& entry);
  bool Matches(const ManagerEntry& entry) const;
};

inline FieldSet FieldsOf(const ManagerEntry& entry) { return entry.fields_v1().raw(); }
inline void SetFields(ManagerEntry& entry, std::string fields) {
  entry.mutable_fields_v1()->set_raw(std::move(fields));
}

// Those of an object's bytes.
ManagerEntries ManagersOf(std::string_view object);

// The manager's entry, which is added if there is none.
ManagerEntry& EntryFor(ManagerEntries& entries, const ManagerId& id);

// Takes these fields from every manager that has them.
void Disown(ManagerEntries& entries, FieldSet fields);

// Drops entries without fields, holds those of updates to their limit, and puts all in Kubernetes' order.
void TidyManagers(ManagerEntries& entries);

}  // namespace skiff::api
