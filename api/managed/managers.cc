#include "api/managed/managers.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "api/codec.h"
#include "api/wire.h"

namespace skiff::api {
namespace {

void DropAndSortManagers(ManagerEntries& entries) {
  for (int index = entries.size(); index-- > 0;) {
    if (FieldsOf(entries[index]).empty()) entries.DeleteSubrange(index, 1);
  }
  const auto rank = [](const ManagerEntry* entry) {
    const ManagerId id = ManagerId::Of(*entry);
    return std::tuple(id.operation, entry->time().seconds(), id.name, id.api_version, id.subresource);
  };
  std::sort(entries.pointer_begin(), entries.pointer_end(),
            [&](const ManagerEntry* a, const ManagerEntry* b) { return rank(a) < rank(b); });
}

// Versions are not mixed, so each has its own entry for ancient changes.
void MergeOldestUpdaters(ManagerEntries& entries, int64_t excess) {
  constexpr std::string_view kAncient = "ancient-changes";
  std::map<std::string, ManagerEntry*> buckets;
  for (ManagerEntry& entry : entries) {
    if (entry.operation() == kUpdateOperation && entry.manager() == kAncient) buckets[entry.api_version()] = &entry;
  }
  for (ManagerEntry& entry : entries) {
    if (entry.operation() != kUpdateOperation || excess == 0) continue;
    ManagerEntry& bucket = *buckets.emplace(entry.api_version(), &entry).first->second;
    if (&bucket == &entry) continue;
    bucket.set_manager(std::string(kAncient));
    bucket.clear_subresource();
    if (entry.has_time()) *bucket.mutable_time() = entry.time();
    SetFields(bucket, FieldsOf(bucket).Union(FieldsOf(entry)));
    entry.clear_fields_v1();
    --excess;
  }
}

}  // namespace

ManagerId ManagerId::Of(const ManagerEntry& entry) {
  return {entry.manager(), entry.operation(), entry.api_version(), entry.subresource()};
}

bool ManagerId::Matches(const ManagerEntry& entry) const {
  return entry.manager() == name && entry.operation() == operation && entry.subresource() == subresource &&
         (operation == kApplyOperation || entry.api_version() == api_version);
}

ManagerEntries ManagersOf(std::string_view object) {
  ManagerEntries entries;
  wire::Reader reader(wire::Find(object, 1).bytes);
  for (wire::Field field; reader.Next(field);) {
    if (field.number == meta::v1::ObjectMeta::kManagedFieldsFieldNumber) Decode(field.bytes, *entries.Add());
  }
  return entries;
}

ManagerEntry& EntryFor(ManagerEntries& entries, const ManagerId& id) {
  for (ManagerEntry& entry : entries) {
    if (id.Matches(entry)) return entry;
  }
  ManagerEntry& entry = *entries.Add();
  entry.set_manager(std::string(id.name));
  entry.set_operation(std::string(id.operation));
  entry.set_api_version(std::string(id.api_version));
  entry.set_subresource(std::string(id.subresource));
  entry.set_fields_type("FieldsV1");
  return entry;
}

void Disown(ManagerEntries& entries, FieldSet fields) {
  if (fields.empty()) return;
  for (ManagerEntry& entry : entries) SetFields(entry, FieldsOf(entry).Difference(fields));
}

void TidyManagers(ManagerEntries& entries) {
  DropAndSortManagers(entries);
  const auto updaters = std::ranges::count(entries, kUpdateOperation, &ManagerEntry::operation);
  if (updaters <= kMaxUpdateManagers) return;
  MergeOldestUpdaters(entries, updaters - kMaxUpdateManagers);
  DropAndSortManagers(entries);
}

}  // namespace skiff::api
