#include "apiserver/verbs/scale.h"

#include "api/codec.h"
#include "api/object.h"
#include "api/status.h"
#include "apiserver/registry/decode.h"
#include "apiserver/verbs/apply.h"
#include "apiserver/verbs/get.h"
#include "apiserver/verbs/patch.h"
#include "apiserver/verbs/pipeline.h"
#include "apiserver/verbs/update.h"

namespace skiff::apiserver {
namespace {

using autoscaling::v1::Scale;

Result<Scale> CheckedScale(const client::Request& request, std::string_view bytes) {
  auto scale = api::Decode<Scale>(bytes);
  SKIFF_TRY(CheckName(request, scale.metadata().name()));
  if (scale.spec().replicas() >= 0) return scale;
  const std::string why = fmt::format("Invalid value: {}: must be greater than or equal to 0", scale.spec().replicas());
  return api::Invalid("autoscaling", "Scale", request.name, {{"FieldValueInvalid", why, "spec.replicas"}});
}

// `wanted` gives the Scale that the client wants, from the one that there is.
Result<client::Response> EditScale(Registry& registry, Call& call, const Kind& kind,
                                   const std::function<Result<std::string>(const std::string&)>& wanted) {
  return EditObject(registry, call, kind, [&](api::Message& object) -> Result<> {
    const std::string current = SKIFF_TRY(ScaleViewOf(kind, object));
    const std::string requested = SKIFF_TRY(wanted(current));
    const Scale scale = SKIFF_TRY(CheckedScale(call.request, requested));
    const meta::v1::ObjectMeta& actual = api::MetadataOf(object);
    SKIFF_TRY(CheckUid(call.request, scale.metadata().uid(), actual.uid()));
    SKIFF_TRY(CheckVersion(call.request, scale.metadata().resource_version(), actual.resource_version()));
    return kind.strategy->WriteReplicas(object, scale.spec().replicas());
  });
}

// Applying a Scale is applying the one field of the object that it stands for, with the same conflicts.
Result<client::Response> ApplyScale(Registry& registry, Call& call, const Kind& kind, const api::Json& applied) {
  const std::string bytes = SKIFF_TRY(api::FromJson(api::TypeOf<Scale>(), applied));
  const Scale scale = SKIFF_TRY(CheckedScale(call.request, bytes));
  const api::Type& type = kind.resource.type;
  api::JsonObject configuration;
  if (api::Find(applied, "spec.replicas") != nullptr) {
    if (type.unstructured()) {
      meta::v1::Unstructured blank;
      blank.set_content("{}");
      SKIFF_TRY(kind.strategy->WriteReplicas(blank, scale.spec().replicas()));
      configuration = SKIFF_TRY(api::ParseJson(blank.content())).as_object();
    } else {
      configuration["spec"].emplace_object()["replicas"] = scale.spec().replicas();
    }
  }
  configuration["apiVersion"] = type.api_version;
  configuration["kind"] = type.kind;
  api::JsonObject& metadata = configuration["metadata"].emplace_object();
  metadata["name"] = call.request.name;
  if (const std::string& version = scale.metadata().resource_version(); !version.empty()) {
    metadata["resourceVersion"] = version;
  }
  return ApplyObject(registry, call, kind, std::move(configuration));
}

Result<client::Response> ObjectAfterScaleCall(Registry& registry, Call& call, const Kind& kind) {
  if (call.request.verb == client::Verb::kGet) return GetObject(registry.store(), call.request, kind);
  const api::Type& type = api::TypeOf<Scale>();
  if (call.request.verb == client::Verb::kUpdate) {
    const std::string requested = SKIFF_TRY(DecodeObject(call, type));
    return EditScale(registry, call, kind, [&](const std::string&) -> Result<std::string> { return requested; });
  }
  const api::Json patch = SKIFF_TRY(DecodePatch(call, type));
  if (call.request.format == client::BodyFormat::kApply) return ApplyScale(registry, call, kind, patch);
  return EditScale(registry, call, kind,
                   [&](const std::string& current) { return ApplyPatch(call, type, current, patch); });
}

}  // namespace

Result<std::string> ScaleViewOf(const Kind& kind, const api::Message& object) {
  Scale scale = SKIFF_TRY(kind.strategy->ReadScale(object));
  const meta::v1::ObjectMeta& source = api::MetadataOf(object);
  meta::v1::ObjectMeta& metadata = *scale.mutable_metadata();
  metadata.set_name(source.name());
  metadata.set_namespace_(source.namespace_());
  metadata.set_uid(source.uid());
  metadata.set_resource_version(source.resource_version());
  *metadata.mutable_creation_timestamp() = source.creation_timestamp();
  return api::Encode(scale);
}

Result<client::Response> ServeScale(Registry& registry, Call& call, const Kind& kind) {
  client::Response response = SKIFF_TRY(ObjectAfterScaleCall(registry, call, kind));
  const std::unique_ptr<api::Message> object(kind.resource.type.prototype->New());
  api::Decode(*response.object, *object);
  if (call.request.verb == client::Verb::kGet && !SKIFF_TRY(kind.strategy->ReadScale(*object)).has_spec()) {
    return Fail(Reason::kInternalError, "the spec replicas field of {} {:?} does not exist",
                kind.resource.id.Qualified(), call.request.name);
  }
  response.type = api::TypeOf<Scale>();
  response.object = Share(SKIFF_TRY(ScaleViewOf(kind, *object)));
  return response;
}

}  // namespace skiff::apiserver
