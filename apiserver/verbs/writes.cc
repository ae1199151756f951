#include "apiserver/verbs/writes.h"

#include "api/managed/ownership.h"
#include "api/object.h"
#include "api/status.h"
#include "api/wire.h"
#include "apiserver/verbs/attempt.h"
#include "apiserver/verbs/body.h"
#include "apiserver/verbs/pipeline.h"

namespace skiff::apiserver {
namespace {

Result<> LoadExisting(Attempt& attempt) {
  SKIFF_TRY(attempt.Load());
  if (!attempt.exists()) return api::NotFound(attempt.kind().resource.id, attempt.call().request.name);
  return {};
}

// For a verb other than create that may create all the same.
Result<> LoadOrPermitCreation(Attempt& attempt) {
  if (!attempt.call().request.subresource.empty()) return LoadExisting(attempt);
  SKIFF_TRY(attempt.Load());
  if (attempt.exists()) return {};
  return attempt.registry().Permits(attempt.call(), client::Verb::kCreate);
}

// Parses what the client asked for. Where there is a status subresource, a write to it and a write to the object
// each keep the other's half as it is.
api::Message* ParseOwnHalf(Attempt& attempt, std::string_view requested) {
  const api::Resource& resource = attempt.kind().resource;
  const bool registers_with_status = !attempt.exists() && resource.stored_as == "nodes";
  if (!resource.has_status() || registers_with_status) return attempt.Parse(requested);
  if (attempt.call().request.subresource != "status") {
    return attempt.Parse(api::WithStatusOf(resource.type, requested, attempt.live()));
  }
  const std::string with_status = api::WithStatusOf(resource.type, attempt.live(), requested);
  api::Message* object = attempt.Parse(api::wire::Replace(with_status, 1, api::MetaView(requested).bytes()));
  // Built-in controllers keep notes in annotations through status. Nothing else in the metadata is status's to write.
  meta::v1::ObjectMeta& metadata = api::MutableMetadataOf(*object);
  const meta::v1::ObjectMeta& old = api::MetadataOf(*attempt.change().old);
  *metadata.mutable_owner_references() = old.owner_references();
  if (resource.type.unstructured() || resource.stored_as == "deployments.apps") {
    *metadata.mutable_labels() = old.labels();
  }
  if (resource.type.unstructured()) {
    *metadata.mutable_annotations() = old.annotations();
    *metadata.mutable_finalizers() = old.finalizers();
  }
  return object;
}

}  // namespace

Result<client::Response> CreateObject(Registry& registry, Call& call, const Kind& kind) {
  const std::string requested = SKIFF_TRY(ReadBody(call, kind.resource.type));
  const api::MetaView metadata(requested);
  if (!metadata.resource_version().empty() && metadata.resource_version() != "0") {
    return Fail(Reason::kBadRequest, "resourceVersion should not be set on objects to be created");
  }
  call.request.name = metadata.name();
  return Attempt::UntilCommitted(registry, call, kind, [&](Attempt& attempt) -> Attempt::Outcome {
    Attempt::Outcome outcome = RunPipeline(attempt, ParseOwnHalf(attempt, requested), Ownership::kRecord);
    // A generated name that is taken is generated again.
    const bool overtaken = outcome.ok() && !*outcome;
    if (overtaken && !metadata.name().empty() &&
        registry.Read(kind.resource, call.request.namespace_name, metadata.name())) {
      return api::AlreadyExists(kind.resource.id, metadata.name());
    }
    return outcome;
  });
}

Result<client::Response> UpdateObject(Registry& registry, Call& call, const Kind& kind) {
  const std::string requested = SKIFF_TRY(ReadBody(call, kind.resource.type));
  const api::MetaView metadata(requested);
  SKIFF_TRY(CheckName(call.request, metadata.name()));
  const Strategy::Traits traits = kind.strategy->traits();
  return Attempt::UntilCommitted(registry, call, kind, [&](Attempt& attempt) -> Attempt::Outcome {
    SKIFF_TRY(traits.create_on_update ? LoadOrPermitCreation(attempt) : LoadExisting(attempt));
    if (attempt.exists()) {
      if (traits.update_needs_version && metadata.resource_version().empty()) {
        return api::Invalid(
            kind.resource.id.group, kind.resource.id.name, call.request.name,
            {{"FieldValueInvalid", "Invalid value: 0: must be specified for an update", "metadata.resourceVersion"}});
      }
      SKIFF_TRY(CheckUid(call.request, metadata.uid(), api::MetaView(attempt.live()).uid()));
    }
    return RunPipeline(attempt, ParseOwnHalf(attempt, requested), Ownership::kRecord);
  });
}

Result<client::Response> PatchObject(Registry& registry, Call& call, const Kind& kind) {
  api::FieldWarnings warnings;
  const api::Json patch = SKIFF_TRY(ReadPatch(call.request, warnings));
  SKIFF_TRY(ReportFieldWarnings(call, kind.resource.type, warnings));
  if (call.request.format == client::BodyFormat::kApply) return ApplyObject(registry, call, kind, patch);
  return Attempt::UntilCommitted(registry, call, kind, [&](Attempt& attempt) -> Attempt::Outcome {
    SKIFF_TRY(LoadExisting(attempt));
    const std::string requested = SKIFF_TRY(Patched(call, kind.resource.type, attempt.live(), patch));
    return RunPipeline(attempt, ParseOwnHalf(attempt, requested), Ownership::kRecord);
  });
}

Result<client::Response> ApplyObject(Registry& registry, Call& call, const Kind& kind, const api::Json& configuration) {
  return Attempt::UntilCommitted(registry, call, kind, [&](Attempt& attempt) -> Attempt::Outcome {
    SKIFF_TRY(LoadOrPermitCreation(attempt));
    if (!attempt.exists() && !api::TextAt(configuration, "metadata.uid").empty()) {
      return api::Conflict(kind.resource.id, call.request.name, "the object has a uid, but no such object exists");
    }
    api::FieldWarnings warnings;
    const api::FieldManager manager{ManagerName(call), call.request.subresource, registry.clock().Now()};
    const std::string merged = SKIFF_TRY(
        api::ServerSideApply(kind.resource, attempt.live(), configuration, manager, call.request.force, &warnings));
    SKIFF_TRY(ReportFieldWarnings(call, kind.resource.type, warnings));
    api::Message* object = ParseOwnHalf(attempt, merged);
    if (api::MetadataOf(*object).name().empty()) api::MutableMetadataOf(*object).set_name(call.request.name);
    return RunPipeline(attempt, object, Ownership::kLeave);
  });
}

Result<client::Response> EditObject(Registry& registry, Call& call, const Kind& kind,
                                    const std::function<Result<>(api::Message&)>& edit) {
  // As on Kubernetes, binding a pod makes nobody the owner of its node's name.
  const Ownership ownership = call.request.subresource == "binding" ? Ownership::kLeave : Ownership::kRecord;
  return Attempt::UntilCommitted(registry, call, kind, [&](Attempt& attempt) -> Attempt::Outcome {
    SKIFF_TRY(LoadExisting(attempt));
    api::Message* object = attempt.Parse(attempt.live());
    SKIFF_TRY(edit(*object));
    return RunPipeline(attempt, object, ownership);
  });
}

}  // namespace skiff::apiserver
