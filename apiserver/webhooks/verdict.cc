#include "apiserver/webhooks/verdict.h"

#include <algorithm>
#include <utility>

#include "api/codec.h"
#include "api/status.h"
#include "base/log.h"

namespace skiff::apiserver {
namespace {

Error WebhookDenial(const Webhook& webhook, const api::Json& response) {
  meta::v1::Status status;
  if (const api::Json* given = api::Find(response, "status")) {
    api::Decode(api::FromJson(api::TypeOf<meta::v1::Status>(), *given).value_or(""), status);
  }
  const std::string why = status.message().empty() ? status.reason() : status.message();
  status.set_message(fmt::format("admission webhook {:?} denied the request{}", webhook.name,
                                 why.empty() ? " without explanation" : ": " + why));
  if (status.code() < 400 || status.code() > 599) status.set_code(400);
  return api::FromStatus(status);
}

Result<std::optional<api::Json>> PatchInResponse(const Webhook& webhook, const api::Json& response) {
  const auto invalid = [](std::string_view why) {
    return Fail(Reason::kInternalError, "received invalid webhook response: {}", why);
  };
  const std::string_view encoded = api::TextAt(response, "patch");
  const std::string_view type = api::TextAt(response, "patchType");
  if (webhook.review_version == "v1") {
    if (!webhook.mutating && !(encoded.empty() && type.empty())) {
      return invalid("validating webhook may not return response.patch or response.patchType");
    }
    if (encoded.empty() != type.empty()) return invalid("response.patch and response.patchType must come together");
    if (!type.empty() && type != "JSONPatch") return invalid(fmt::format("unsupported patch type {:?}", type));
  }
  if (encoded.empty() || !webhook.mutating) return std::nullopt;
  const std::optional<std::string> text = DecodeBase64(encoded);
  if (!text) return invalid("response.patch is not base64");
  Result<api::Json> patch = api::ParseJson(*text);
  if (!patch.ok()) return invalid("response.patch: " + patch.error().message);
  if (!patch->is_array() && !patch->is_null()) return invalid("response.patch is not a list of operations");
  if (patch->is_null() || patch->get_array().empty()) return std::nullopt;
  return std::optional<api::Json>(std::move(*patch));
}

// An error is a failure to get an answer, which a denial is not.
Result<WebhookVerdict> AskWebhook(const Registry& registry, const WebhookInvocation& invocation) {
  const Webhook& webhook = invocation.webhook;
  const api::Json response = SKIFF_TRY(webhook.endpoint->Review(
      registry, "admission.k8s.io/" + webhook.review_version, "AdmissionReview", invocation.request, webhook.timeout));
  WebhookVerdict verdict;
  verdict.patch = SKIFF_TRY(PatchInResponse(webhook, response));
  constexpr size_t kMaxWarningBytes = 4096;  // They travel as headers.
  size_t room = kMaxWarningBytes;
  for (const api::Json& warning : api::ArrayAt(response, "warnings")) {
    if (!warning.is_string() || warning.get_string().empty() || room == 0) continue;
    room -= verdict.warnings.emplace_back(warning.get_string().subview(0, room)).size();
  }
  if (!api::FlagAt(response, "allowed")) verdict.outcome = WebhookDenial(webhook, response);
  return verdict;
}

}  // namespace

WebhookVerdict CallWebhook(const Registry& registry, const WebhookInvocation& invocation) {
  Result<WebhookVerdict> verdict = AskWebhook(registry, invocation);
  if (verdict.ok()) return std::move(*verdict);
  const std::string why =
      fmt::format("failed calling webhook {:?}: {}", invocation.webhook.name, verdict.error().message);
  if (invocation.webhook.fails_open) {
    log::Warning("{}; its failure policy lets the request go on", why);
    return {};
  }
  Error error = Fail(Reason::kInternalError, "Internal error occurred: {}", why);
  error.details.causes.push_back({.message = why});
  return {.outcome = std::move(error)};
}

}  // namespace skiff::apiserver
