#include "apiserver/verbs/pipeline.h"

#include <set>

#include "api/codec.h"
#include "api/codec/reencode.h"
#include "api/managed/ownership.h"
#include "api/object.h"
#include "api/status.h"
#include "api/wire.h"
#include "apiserver/registry/decode.h"

namespace skiff::apiserver {
namespace {

using meta::v1::ObjectMeta;

// Checks the object's address and preconditions against the request, and fills in its namespace.
Result<> PlaceObject(const Change& change, ObjectMeta& metadata) {
  const client::Request& request = change.call.request;
  if (change.resource.namespaced && !metadata.namespace_().empty() && metadata.namespace_() != request.namespace_name) {
    return Fail(Reason::kBadRequest,
                "the namespace of the provided object does not match the namespace sent on the request");
  }
  metadata.set_namespace_(WellFormed(request.namespace_name));
  SKIFF_TRY(CheckName(request, metadata.name()));
  if (change.old == nullptr) return {};
  return CheckVersion(request, metadata.resource_version(), api::MetadataOf(*change.old).resource_version());
}

void ForgetSystemFields(ObjectMeta& metadata) {
  metadata.clear_uid();
  metadata.clear_resource_version();
  metadata.clear_generation();
  metadata.clear_creation_timestamp();
  metadata.clear_deletion_timestamp();
  metadata.clear_deletion_grace_period_seconds();
  metadata.clear_self_link();
}

void StampNewObject(Registry& registry, ObjectMeta& metadata) {
  ForgetSystemFields(metadata);
  metadata.set_uid(registry.random().Uid());
  *metadata.mutable_creation_timestamp() = api::Timestamp(registry.clock().Now());
  if (metadata.name().empty() && !metadata.generate_name().empty()) {
    constexpr int kSuffixLength = 5;
    constexpr size_t kMaxPrefixLength = 63 - kSuffixLength;
    metadata.set_name(WellFormed(metadata.generate_name().substr(0, kMaxPrefixLength)) +
                      registry.random().Suffix(kSuffixLength));
  }
}

// Restores what no client can write, and returns its attempts to write what it may not.
std::vector<Cause> CarryOverSystemFields(const ObjectMeta& old, ObjectMeta& metadata) {
  std::vector<Cause> causes;
  const auto immutable = [&](std::string field) {
    causes.push_back({"FieldValueInvalid", "Invalid value: field is immutable", std::move(field)});
  };
  if (metadata.name() != old.name()) immutable("metadata.name");
  if (!metadata.uid().empty() && metadata.uid() != old.uid()) immutable("metadata.uid");
  if (metadata.has_deletion_timestamp() && !old.has_deletion_timestamp()) immutable("metadata.deletionTimestamp");
  if (metadata.has_deletion_grace_period_seconds() && !old.has_deletion_timestamp())
    immutable("metadata.deletionGracePeriodSeconds");

  ForgetSystemFields(metadata);
  metadata.set_namespace_(old.namespace_());
  metadata.set_uid(old.uid());
  metadata.set_resource_version(old.resource_version());
  metadata.set_generation(old.generation());
  *metadata.mutable_creation_timestamp() = old.creation_timestamp();
  if (!old.has_deletion_timestamp()) return causes;

  *metadata.mutable_deletion_timestamp() = old.deletion_timestamp();
  if (old.has_deletion_grace_period_seconds()) {
    metadata.set_deletion_grace_period_seconds(old.deletion_grace_period_seconds());
  }
  const std::set<std::string_view> held(old.finalizers().begin(), old.finalizers().end());
  for (const std::string& finalizer : metadata.finalizers()) {
    if (held.contains(finalizer)) continue;
    causes.push_back(
        {"FieldValueForbidden",
         fmt::format("Forbidden: no new finalizers can be added if the object is being deleted, found {:?}", finalizer),
         "metadata.finalizers"});
  }
  return causes;
}

// Only references that are alike in every field count as repeats.
void DropRepeatedOwners(Call& call, ObjectMeta& metadata) {
  if (metadata.owner_references_size() < 2) return;
  std::set<std::string> seen;
  google::protobuf::RepeatedPtrField<meta::v1::OwnerReference> distinct;
  std::set<std::string> repeated;
  for (const meta::v1::OwnerReference& owner : metadata.owner_references()) {
    if (seen.insert(api::Encode(owner)).second) {
      *distinct.Add() = owner;
    } else {
      repeated.insert(owner.uid());
    }
  }
  if (repeated.empty()) return;
  *metadata.mutable_owner_references() = distinct;
  call.Warn(fmt::format(".metadata.ownerReferences contains duplicate entries, which are stored once: UID {}",
                        fmt::join(repeated, ", ")));
}

// Whether the status that was sent stays until mutating admission has seen it.
bool DropsStatusLate(const Attempt& attempt) {
  const Kind& kind = attempt.kind();
  return !attempt.exists() && kind.resource.has_status() && TreatedAsCustom(kind.resource.type, kind.strategy.get());
}

void DropStatus(const Kind& kind, api::Message& object) {
  const std::string whole = api::Encode(object);
  if (whole.find(R"("status")") == std::string::npos) return;
  api::Decode(api::WithStatusOf(kind.resource.type, whole, ""), object);
  kind.strategy->Default(object);  // A schema may give the status a default.
}

Result<> PrepareAndValidate(Attempt& attempt) {
  Change& change = attempt.change();
  ObjectMeta& metadata = api::MutableMetadataOf(*change.object);
  const int64_t sent_generation = metadata.generation();
  std::vector<Cause> causes;
  if (change.old == nullptr) {
    metadata.set_namespace_(WellFormed(change.call.request.namespace_name));
    StampNewObject(change.registry, metadata);
  } else {
    causes = CarryOverSystemFields(api::MetadataOf(*change.old), metadata);
  }
  SKIFF_TRY(attempt.kind().strategy->Prepare(change));
  // A kind that counts no generations keeps the one that it is created with.
  if (change.old == nullptr && sent_generation != 0 && api::MetadataOf(*change.object).generation() == 0)
    api::MutableMetadataOf(*change.object).set_generation(sent_generation);
  for (Cause& cause : attempt.kind().strategy->Validate(change)) causes.push_back(std::move(cause));
  if (causes.empty()) return {};
  return api::Invalid(change.resource.id.group, change.resource.type.kind, api::MetadataOf(*change.object).name(),
                      std::move(causes));
}

}  // namespace

api::Message* ParseOwnHalf(Attempt& attempt, std::string_view requested) {
  const api::Resource& resource = attempt.kind().resource;
  const Strategy::Traits traits = attempt.kind().traits();
  if (!resource.has_status() || (traits.create_with_status && !attempt.exists()) || DropsStatusLate(attempt))
    return attempt.Parse(requested);
  if (const std::string& subresource = attempt.call().request.subresource; subresource != "status") {
    if (attempt.kind().subresource_traits(subresource).writes_status_too) return attempt.Parse(requested);
    return attempt.Parse(api::WithStatusOf(resource.type, requested, attempt.live()));
  }
  const std::string with_status = api::WithStatusOf(resource.type, attempt.live(), requested);
  api::Message* object = attempt.Parse(api::wire::Replace(with_status, 1, api::MetaView(requested).bytes()));
  // Built-in controllers keep notes in annotations through status. Nothing else in the metadata is status's to write.
  meta::v1::ObjectMeta& metadata = api::MutableMetadataOf(*object);
  const meta::v1::ObjectMeta& old = api::MetadataOf(*attempt.change().old);
  *metadata.mutable_owner_references() = old.owner_references();
  if (resource.type.unstructured() || traits.status_keeps_labels) *metadata.mutable_labels() = old.labels();
  if (resource.type.unstructured()) {
    *metadata.mutable_annotations() = old.annotations();
    *metadata.mutable_finalizers() = old.finalizers();
  }
  return object;
}

Attempt::Outcome RunPipeline(Attempt& attempt, api::Message* object, Ownership ownership) {
  Change& change = attempt.change();
  const Strategy& strategy = *attempt.kind().strategy;
  change.object = object;
  SKIFF_TRY(PlaceObject(change, api::MutableMetadataOf(*object)));

  api::FieldWarnings pruned;
  if (change.call.request.format == client::BodyFormat::kApply) {
    strategy.PruneApplied(*object, pruned);
  } else {
    strategy.Prune(*object, pruned);
  }
  SKIFF_TRY(ReportFieldWarnings(change.call, change.resource.type, pruned));
  strategy.Default(*object);

  std::string requested;
  if (ownership == Ownership::kRecord) {
    requested = api::Reencode(*object, attempt.parsed());
    const api::FieldManager manager{ManagerName(change.call), change.call.request.subresource,
                                    change.registry.clock().Now()};
    api::RecordUpdate(change.resource, attempt.live(), requested, manager, api::MutableMetadataOf(*object));
  }
  DropRepeatedOwners(change.call, api::MutableMetadataOf(*object));
  SKIFF_TRY(attempt.RunMutatingAdmission());
  DropRepeatedOwners(change.call, api::MutableMetadataOf(*object));  // A webhook may have added some.
  if (DropsStatusLate(attempt)) DropStatus(attempt.kind(), *object);
  SKIFF_TRY(PrepareAndValidate(attempt));
  SKIFF_TRY(attempt.RunValidatingAdmission());

  std::string encoded = api::Reencode(*object, requested.empty() ? attempt.parsed() : requested);
  if (attempt.exists() && FreeToGo(attempt.kind(), *object)) return attempt.Remove(encoded);
  if (attempt.exists() && api::SameButForManagerTimes(attempt.live(), encoded) && !attempt.stored_stale())
    return attempt.Keep();
  return attempt.Store(std::move(encoded));
}

Result<> CheckName(const client::Request& request, std::string_view name) {
  if (name == request.name) return {};
  return Fail(Reason::kBadRequest, "the name of the object ({}) does not match the name on the URL ({})", name,
              request.name);
}

Result<> CheckUid(const client::Request& request, std::string_view wanted, std::string_view actual) {
  if (wanted.empty() || wanted == actual) return {};
  return api::Conflict(
      request.resource, request.name,
      fmt::format("Precondition failed: UID in precondition: {}, UID in object meta: {}", wanted, actual));
}

Result<> CheckVersion(const client::Request& request, std::string_view wanted, std::string_view actual) {
  if (wanted.empty() || wanted == "0" || wanted == actual) return {};
  return api::Conflict(request.resource, request.name,
                       "the object has been modified; please apply your changes to the latest version and try again");
}

}  // namespace skiff::apiserver
