#include "apiserver/registry/decode.h"

#include "api/codec.h"
#include "api/codec/from_json.h"
#include "api/text/yaml.h"

namespace skiff::apiserver {
namespace {

Error Undecodable(const api::Type& type, Error error) {
  if (error.reason != Reason::kBadRequest) return error;
  const std::string_view version = std::string_view(type.api_version).substr(type.api_version.rfind('/') + 1);
  return Within(fmt::format("{0} in version {1:?} cannot be handled as a {0}", type.kind, version), std::move(error));
}

// Unlike a built-in object, a custom one must say what it is.
Result<std::string> DecodeCustomObject(const client::Request& request, const api::Type& type,
                                       api::FieldWarnings& warnings) {
  const auto parse = request.format == client::BodyFormat::kYaml ? api::ParseYamlBody : api::ParseJson;
  const api::Json document = SKIFF_TRY(parse(request.body, &warnings));
  for (const std::string_view field : {"kind", "apiVersion"}) {
    if (api::TextAt(document, field).empty()) return Fail(Reason::kBadRequest, "{} is missing", field);
  }
  return api::FromJson(type, document, &warnings);
}

Result<std::string> DecodeWhole(const client::Request& request, const api::Type& type, const Strategy* strategy,
                                api::FieldWarnings& warnings) {
  const bool custom = TreatedAsCustom(type, strategy);
  const bool text = request.format == client::BodyFormat::kJson || request.format == client::BodyFormat::kYaml;
  if (text && custom) return DecodeCustomObject(request, type, warnings);
  switch (request.format) {
    case client::BodyFormat::kWire:
      return api::FromWire(type, request.body);
    case client::BodyFormat::kJson:
      return api::FromJsonBody(type, request.body, &warnings);
    case client::BodyFormat::kYaml:
      return api::FromJson(type, SKIFF_TRY(api::ParseYamlBody(request.body, &warnings)), &warnings);
    case client::BodyFormat::kEnvelope:
      if (custom) return Fail(Reason::kUnsupportedMediaType, "send a {} as JSON or YAML", type.kind);
      return strategy != nullptr ? strategy->DecodeEnvelope(type, request.body) : api::FromEnvelope(type, request.body);
    default:
      return Fail(Reason::kUnsupportedMediaType, "this request takes a whole {}, not a patch", type.kind);
  }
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

Result<std::string> DecodeObject(Call& call, const api::Type& type, const Strategy* strategy) {
  api::FieldWarnings warnings;
  Result<std::string> object = DecodeWhole(call.request, type, strategy, warnings);
  if (!object.ok()) return Undecodable(type, object.error());
  SKIFF_TRY(ReportFieldWarnings(call, type, warnings));
  return object;
}

}  // namespace skiff::apiserver
