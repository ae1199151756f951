#include "api/managed/ownership.h"

#include <algorithm>
#include <boost/json/monotonic_resource.hpp>

#include "api/codec.h"
#include "api/managed/apply_merge.h"
#include "api/managed/field_walk.h"
#include "api/managed/managers.h"
#include "api/object.h"
#include "api/text/json_parser.h"
#include "api/wire.h"

namespace skiff::api {
namespace {

FieldScope ScopeOfWrite(const Resource& resource, std::string_view subresource) {
  if (subresource == "status" || subresource == "approval")
    return resource.type.unstructured() ? FieldScope::kStatusOnly : FieldScope::kAllButSpec;
  return resource.has_status() ? FieldScope::kAllButStatus : FieldScope::kAll;
}

bool IsWellFormed(const ManagerEntry& entry, const ManagerEntries& stored) {
  const auto same_fields = [&](const ManagerEntry& other) { return FieldsOf(other).text() == FieldsOf(entry).text(); };
  return (entry.operation() == kApplyOperation || entry.operation() == kUpdateOperation) &&
         !entry.api_version().empty() && entry.fields_type() == "FieldsV1" &&
         (std::ranges::any_of(stored, same_fields) || FieldSet::IsValid(FieldsOf(entry).text()));
}

// A writer may set the entries, or clear them with one that is empty. What makes no sense is ignored, and so is
// whatever comes through a subresource.
void ChooseStartingManagers(std::string_view live, const FieldManager& manager, ManagerEntries& entries) {
  if (manager.subresource.empty() && entries.size() == 1 && entries[0].ByteSizeLong() == 0) return entries.Clear();
  ManagerEntries stored = ManagersOf(live);
  const auto well_formed = [&](const ManagerEntry& entry) { return IsWellFormed(entry, stored); };
  if (!manager.subresource.empty() || entries.empty() || !std::ranges::all_of(entries, well_formed)) {
    entries = std::move(stored);
  }
}

void RecordChanges(const FieldChanges& changes, const ManagerId& id, Time now, ManagerEntries& entries) {
  Disown(entries, changes.removed);
  if (FieldSet(changes.changed).empty()) return;
  ManagerEntry& own = EntryFor(entries, id);
  for (ManagerEntry& other : entries) {
    if (&other != &own) SetFields(other, FieldsOf(other).Difference(changes.changed));
  }
  SetFields(own, FieldsOf(own).Union(changes.changed));
  *own.mutable_time() = Timestamp(now);
}

std::string DescribeManager(const ManagerEntry& entry) {
  std::string text;
  AppendJsonString(text, entry.manager());
  if (!entry.subresource().empty()) text += fmt::format(" with subresource \"{}\"", entry.subresource());
  if (entry.operation() == kUpdateOperation) text += " using " + entry.api_version();
  return text;
}

Result<> CheckForConflicts(const ManagerEntries& entries, const ManagerId& applier, FieldSet changed) {
  Error error = {Reason::kConflict};
  std::vector<Cause>& causes = error.details.causes;
  std::string listing;
  for (const ManagerEntry& entry : entries) {
    if (applier.Matches(entry)) continue;
    const std::vector<std::string> paths = FieldSet(FieldsOf(entry).Intersection(changed)).Paths();
    if (paths.empty()) continue;
    listing += fmt::format("\nconflicts with {}:\n- {}", DescribeManager(entry), fmt::join(paths, "\n- "));
    for (const std::string& path : paths) {
      causes.push_back({"FieldManagerConflict", "conflict with " + DescribeManager(entry), path});
    }
  }
  if (causes.empty()) return {};
  error.message = causes.size() == 1
                      ? fmt::format("Apply failed with 1 conflict: {}: {}", causes[0].message, causes[0].field)
                      : fmt::format("Apply failed with {} conflicts: {}", causes.size(), listing.substr(1));
  return error;
}

Result<> CheckConfiguration(const Type& type, const Json& configuration) {
  if (!configuration.is_object()) return Fail(Reason::kBadRequest, "an apply must be an object");
  if (TextAt(configuration, "apiVersion") != type.api_version || TextAt(configuration, "kind") != type.kind) {
    return Fail(Reason::kBadRequest, R"(an apply must have apiVersion "{}" and kind "{}", not "{}" and "{}")",
                type.api_version, type.kind, TextAt(configuration, "apiVersion"), TextAt(configuration, "kind"));
  }
  const Json* managed = Find(configuration, "metadata.managedFields");
  if (managed != nullptr && !managed->is_null()) return Fail(Reason::kBadRequest, "metadata.managedFields must be nil");
  return {};
}

// Null if the object has none.
Json* LastAppliedIn(Json& object) {
  boost::system::error_code absent;
  return object.find_pointer("/metadata/annotations/kubectl.kubernetes.io~1last-applied-configuration", absent);
}

// kubectl takes over without a conflict what it last applied on the client, where nobody has changed that since.
std::string FieldsLastApplied(const Schema& root, Json& live, FieldScope scope) {
  const Json* annotation = LastAppliedIn(live);
  const Result<Json> last = ParseJson(annotation != nullptr ? TextAt(*annotation, "") : "");
  if (!last.ok() || TextAt(*last, "apiVersion") != TextAt(live, "apiVersion")) return "";
  const std::string fields = ConfiguredFields(root, *last, scope).value_or("");
  const FieldChanges since = CompareFields(root, *last, live, scope);
  return FieldSet(FieldSet(fields).Difference(since.changed)).Difference(since.removed);
}

// Keeps the annotation true, where there is one, so that kubectl can go back to applying on the client.
void RefreshLastApplied(Json& object, const Json& configuration) {
  Json* annotation = LastAppliedIn(object);
  if (annotation == nullptr || TextAt(*annotation, "").empty()) return;
  Json applied = configuration;
  if (LastAppliedIn(applied) != nullptr) applied.at("metadata").at("annotations").as_object().erase(kLastAppliedKey);
  *annotation = SortedJsonText(applied) + "\n";

  constexpr size_t kMaxAnnotationBytes = 256 << 10;
  JsonObject& annotations = object.at("metadata").at("annotations").as_object();
  size_t bytes = 0;
  for (const auto& each : annotations) bytes += each.key().size() + TextAt(each.value(), "").size();
  if (bytes > kMaxAnnotationBytes) annotations.erase(kLastAppliedKey);
}

std::string WithManagers(std::string_view object, ManagerEntries entries) {
  meta::v1::ObjectMeta managers;
  *managers.mutable_managed_fields() = std::move(entries);
  // They are the metadata's last field, and hold nothing that is not canonical as it stands.
  return wire::Replace(object, 1, std::string(wire::Find(object, 1).bytes) + managers.SerializeAsString());
}

// The managers that an apply finds. What was there before anyone kept track belongs to a stand-in.
ManagerEntries ManagersBeforeApply(const Resource& resource, std::string_view live, const FieldManager& manager) {
  ManagerEntries entries = ManagersOf(live);
  if (entries.empty() && !live.empty()) {
    RecordChanges(CompareFields(resource.type, "", live, ScopeOfWrite(resource, manager.subresource)),
                  {"before-first-apply", kUpdateOperation, resource.type.api_version, manager.subresource}, manager.now,
                  entries);
  }
  return entries;
}

// Gives the applier exactly these fields, and removes from the object what that leaves without an owner.
void ReplaceAppliedFields(const Schema& root, Json& object, ManagerEntries& entries, ManagerEntry& own,
                          std::string fields) {
  const std::string before(FieldsOf(own).text());
  SetFields(own, std::move(fields));
  if (FieldSet(FieldSet(before).Difference(FieldsOf(own))).empty()) return;
  std::string held;
  for (const ManagerEntry& entry : entries) held = FieldsOf(entry).Union(held);
  PruneAbandoned(root, object, before, held);
}

Result<std::string> EncodeApplied(const Type& type, const Json& object, FieldWarnings* warnings) {
  FieldWarnings unknown;
  Result<std::string> bytes = FromJson(type, object, &unknown);
  if (unknown.empty()) return bytes;
  if (warnings != nullptr) warnings->insert(warnings->end(), unknown.begin(), unknown.end());
  return Fail(Reason::kBadRequest, "{}: field not declared in schema", fmt::join(unknown, ", "));
}

}  // namespace

void RecordUpdate(const Resource& resource, std::string_view live, std::string_view requested,
                  const FieldManager& manager, meta::v1::ObjectMeta& metadata) {
  ManagerEntries& entries = *metadata.mutable_managed_fields();
  ChooseStartingManagers(live, manager, entries);
  // An object whose entries were cleared stays untracked until somebody applies to it.
  if (entries.empty() && !live.empty()) return;
  RecordChanges(CompareFields(resource.type, live, requested, ScopeOfWrite(resource, manager.subresource)),
                {manager.name, kUpdateOperation, resource.type.api_version, manager.subresource}, manager.now, entries);
  TidyManagers(entries);
}

Result<std::string> ServerSideApply(const Resource& resource, std::string_view live, const Json& configuration,
                                    const FieldManager& manager, bool force, FieldWarnings* warnings) {
  const Type& type = resource.type;
  SKIFF_TRY(CheckConfiguration(type, configuration));
  const SchemaPtr root = RootSchemaOf(type);
  const FieldScope scope = ScopeOfWrite(resource, manager.subresource);
  Result<std::string> fields = ConfiguredFields(*root, configuration, scope);
  if (!fields.ok()) return Within("failed to create typed patch object", fields.error());

  boost::json::monotonic_resource arena(16384);
  Json before(&arena);
  SKIFF_TRY(JsonParser(ToJsonText(type, WithoutManagedFields(live)), {}).ReadAll(before));
  Json after = before;
  MergeConfiguration(*root, after, configuration);

  const ManagerId applier = {manager.name, kApplyOperation, type.api_version, manager.subresource};
  ManagerEntries entries = ManagersBeforeApply(resource, live, manager);
  ManagerEntry& own = EntryFor(entries, applier);
  own.set_api_version(type.api_version);
  ReplaceAppliedFields(*root, after, entries, own, std::move(*fields));

  const FieldChanges changes = CompareFields(*root, before, after, scope);
  const bool by_kubectl = manager.name == "kubectl";
  Result<> agreed = force ? Result<>() : CheckForConflicts(entries, applier, changes.changed);
  if (!agreed.ok() && by_kubectl) {
    const std::string contested = FieldSet(changes.changed).Difference(FieldsLastApplied(*root, before, scope));
    agreed = CheckForConflicts(entries, applier, contested);
  }
  SKIFF_TRY(agreed);
  const std::string lost = FieldSet(changes.changed).Union(changes.removed);
  for (ManagerEntry& other : entries) {
    if (&other != &own) SetFields(other, FieldsOf(other).Difference(lost));
  }
  if (live.empty() || !FieldSet(lost).empty()) *own.mutable_time() = Timestamp(manager.now);
  TidyManagers(entries);

  if (by_kubectl) RefreshLastApplied(after, configuration);
  const std::string object = SKIFF_TRY(EncodeApplied(type, after, warnings));
  return WithManagers(object, std::move(entries));
}

bool SameButForManagerTimes(std::string_view live, std::string_view object) {
  if (live == object) return true;
  if (WithoutManagedFields(live) != WithoutManagedFields(object)) return false;
  const ManagerEntries before = ManagersOf(live);
  const ManagerEntries after = ManagersOf(object);
  const auto same = [](const ManagerEntry& a, const ManagerEntry& b) {
    return ManagerId::Of(a).Matches(b) && a.api_version() == b.api_version() &&
           FieldsOf(a).text() == FieldsOf(b).text();
  };
  return std::is_permutation(before.begin(), before.end(), after.begin(), after.end(), same);
}

}  // namespace skiff::api
