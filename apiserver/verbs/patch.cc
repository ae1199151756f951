#include "apiserver/verbs/patch.h"

#include "api/codec.h"
#include "api/patch/patch.h"
#include "api/status.h"
#include "api/text/yaml.h"
#include "apiserver/registry/decode.h"
#include "apiserver/verbs/apply.h"
#include "apiserver/verbs/pipeline.h"

namespace skiff::apiserver {
namespace {

Result<api::Json> ParsePatch(const client::Request& request, api::FieldWarnings& warnings) {
  const auto invalid_option = [](Cause cause) {
    return api::Invalid("meta.k8s.io", "PatchOptions", "", {std::move(cause)});
  };
  switch (request.format) {
    case client::BodyFormat::kApply:
      if (request.field_manager.empty()) {
        return invalid_option({"FieldValueRequired", "Required value: is required for apply patch", "fieldManager"});
      }
      // Clients send JSON here. Through libyaml, skiff-bench's apply costs the server 16% more instructions
      // (callgrind).
      return api::ParseJsonOrYaml(request.body, &warnings);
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

Result<api::Json> PatchDocument(client::BodyFormat format, const api::Type& type, const Strategy* strategy,
                                api::Json document, const api::Json& patch) {
  if (format == client::BodyFormat::kJsonPatch) return api::ApplyJsonPatch(std::move(document), patch);
  if (format == client::BodyFormat::kMergePatch) {
    if (!patch.is_object()) return Fail(Reason::kBadRequest, "a merge patch must be a JSON object");
    return api::ApplyMergePatch(std::move(document), patch);
  }
  if (TreatedAsCustom(type, strategy)) {
    return Fail(Reason::kUnsupportedMediaType,
                "the body of the request was in an unknown format - accepted media types include: "
                "application/json-patch+json, application/merge-patch+json, application/apply-patch+yaml");
  }
  return api::ApplyStrategicPatch(type, std::move(document), patch);
}

}  // namespace

Result<client::Response> PatchObject(Registry& registry, Call& call, const Kind& kind) {
  const api::Type& type = kind.resource.type;
  const api::Json patch = SKIFF_TRY(DecodePatch(call, type));
  if (call.request.format == client::BodyFormat::kApply) return ApplyObject(registry, call, kind, patch);
  return Attempt::UntilCommitted(registry, call, kind, [&](Attempt& attempt) -> Attempt::Outcome {
    SKIFF_TRY(attempt.LoadExisting());
    const std::string requested = SKIFF_TRY(ApplyPatch(call, type, attempt.live(), patch, kind.strategy.get()));
    return RunPipeline(attempt, ParseOwnHalf(attempt, requested), Ownership::kRecord);
  });
}

Result<api::Json> DecodePatch(Call& call, const api::Type& type) {
  api::FieldWarnings warnings;
  api::Json patch = SKIFF_TRY(ParsePatch(call.request, warnings));
  SKIFF_TRY(ReportFieldWarnings(call, type, warnings));
  return patch;
}

Result<std::string> ApplyPatch(Call& call, const api::Type& type, std::string_view live, const api::Json& patch,
                               const Strategy* strategy) {
  const api::Json document =
      SKIFF_TRY(PatchDocument(call.request.format, type, strategy, api::ToJson(type, live), patch));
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
