#include "apiserver/verbs/body.h"

#include "api/codec.h"
#include "api/patch/patch.h"
#include "api/status.h"
#include "api/text/yaml.h"
#include "apiserver/custom/custom.h"

namespace skiff::apiserver {
namespace {

bool IsDefinitionType(const api::Type& type) { return type.api_version == "apiextensions.k8s.io/v1"; }

Error Undecodable(const api::Type& type, Error error) {
  if (error.reason != Reason::kBadRequest) return error;
  const std::string_view version = std::string_view(type.api_version).substr(type.api_version.rfind('/') + 1);
  return Within(fmt::format("{0} in version {1:?} cannot be handled as a {0}", type.kind, version), std::move(error));
}

// Unlike a built-in object, a custom one must say what it is.
Result<std::string> DecodeCustomObject(const client::Request& request, const api::Type& type,
                                       api::FieldWarnings& warnings) {
  const api::Json document = SKIFF_TRY(api::ParseYaml(request.body, &warnings));
  for (const std::string_view field : {"kind", "apiVersion"}) {
    if (api::TextAt(document, field).empty()) return Fail(Reason::kBadRequest, "{} is missing", field);
  }
  return api::FromJson(type, document, &warnings);
}

Result<std::string> DecodeWhole(const client::Request& request, const api::Type& type, api::FieldWarnings& warnings) {
  const bool text = request.format == client::BodyFormat::kJson || request.format == client::BodyFormat::kYaml;
  if (text && type.unstructured() && !IsDefinitionType(type)) return DecodeCustomObject(request, type, warnings);
  switch (request.format) {
    case client::BodyFormat::kWire:
      return api::FromWire(type, request.body);
    case client::BodyFormat::kJson:
      return api::FromJsonText(type, request.body, &warnings);
    case client::BodyFormat::kYaml:
      return api::FromYamlText(type, request.body, &warnings);
    case client::BodyFormat::kEnvelope:
      if (IsDefinitionType(type)) return DefinitionFromEnvelope(type, request.body);
      if (type.unstructured()) return Fail(Reason::kUnsupportedMediaType, "send a {} as JSON or YAML", type.kind);
      return api::FromEnvelope(type, request.body);
    default:
      return Fail(Reason::kUnsupportedMediaType, "this request takes a whole {}, not a patch", type.kind);
  }
}

Result<api::Json> ApplyPatch(client::BodyFormat format, const api::Type& type, api::Json document,
                             const api::Json& patch) {
  if (format == client::BodyFormat::kJsonPatch) return api::ApplyJsonPatch(std::move(document), patch);
  if (format == client::BodyFormat::kMergePatch) return api::ApplyMergePatch(std::move(document), patch);
  // Definitions are the one kind without a message that Kubernetes patches strategically.
  if (type.unstructured() && !IsDefinitionType(type)) {
    return Fail(Reason::kUnsupportedMediaType,
                "the body of the request was in an unknown format - accepted media types include: "
                "application/json-patch+json, application/merge-patch+json, application/apply-patch+yaml");
  }
  return api::ApplyStrategicPatch(type, std::move(document), patch);
}

}  // namespace

Result<> ReportFieldWarnings(Call& call, const api::Type& type, const api::FieldWarnings& warnings) {
  if (warnings.empty() || call.request.field_validation == client::FieldValidation::kIgnore) return {};
  if (call.request.field_validation == client::FieldValidation::kStrict) {
    return Undecodable(type, Fail(Reason::kBadRequest, "strict decoding error: {}", fmt::join(warnings, ", ")));
  }
  constexpr size_t kMaxWarnings = 100;
  for (size_t i = 0; i < std::min(warnings.size(), kMaxWarnings); ++i) call.Warn(warnings[i]);
  return {};
}

Result<std::string> ReadBody(Call& call, const api::Type& type) {
  api::FieldWarnings warnings;
  Result<std::string> object = DecodeWhole(call.request, type, warnings);
  if (!object.ok()) return Undecodable(type, object.error());
  SKIFF_TRY(ReportFieldWarnings(call, type, warnings));
  return object;
}

Result<api::Json> ReadPatch(const client::Request& request, api::FieldWarnings& warnings) {
  const auto invalid_option = [](Cause cause) {
    return api::Invalid("meta.k8s.io", "PatchOptions", "", {std::move(cause)});
  };
  switch (request.format) {
    case client::BodyFormat::kApply:
      if (request.field_manager.empty()) {
        return invalid_option({"FieldValueRequired", "Required value: is required for apply patch", "fieldManager"});
      }
      return api::ParseYaml(request.body, &warnings);
    case client::BodyFormat::kJsonPatch:
    case client::BodyFormat::kMergePatch:
    case client::BodyFormat::kStrategicPatch:
      if (request.force) {
        return invalid_option({"FieldValueForbidden", "Forbidden: may not be specified for non-apply patch", "force"});
      }
      return api::ParseJson(request.body, &warnings);
    default:
      return Fail(Reason::kUnsupportedMediaType,
                  "the body of the request was in an unknown format - accepted media types include: "
                  "application/json-patch+json, application/merge-patch+json, application/apply-patch+yaml, "
                  "application/strategic-merge-patch+json");
  }
}

Result<std::string> Patched(Call& call, const api::Type& type, std::string_view live, const api::Json& patch) {
  const api::Json document = SKIFF_TRY(ApplyPatch(call.request.format, type, api::ToJson(type, live), patch));
  // The patch itself was readable, so Kubernetes calls a result that is not invalid, rather than a bad request.
  const auto invalid = [](const std::string& why) {
    return api::Invalid("", "", "", {{"FieldValueInvalid", "Invalid value: " + why, "patch"}});
  };
  api::FieldWarnings warnings;
  Result<std::string> object = api::FromJson(type, document, &warnings);
  if (!object.ok()) return invalid(object.error().message);
  if (const Result<> reported = ReportFieldWarnings(call, type, warnings); !reported.ok()) {
    return invalid(reported.error().message);
  }
  return object;
}

}  // namespace skiff::apiserver
