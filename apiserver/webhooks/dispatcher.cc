#include "apiserver/webhooks/dispatcher.h"

#include <algorithm>
#include <utility>

#include "api/codec.h"
#include "api/patch/patch.h"
#include "api/status.h"
#include "base/cancellation.h"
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
Result<AdmissionResponse> AskWebhook(const Registry& registry, const WebhookInvocation& invocation) {
  const Webhook& webhook = invocation.webhook;
  const api::Json response = SKIFF_TRY(webhook.endpoint->Review(
      registry, "admission.k8s.io/" + webhook.review_version, "AdmissionReview", invocation.request, webhook.timeout));
  AdmissionResponse answer;
  answer.patch = SKIFF_TRY(PatchInResponse(webhook, response));
  constexpr size_t kMaxWarningBytes = 4096;  // They travel as headers.
  size_t room = kMaxWarningBytes;
  for (const api::Json& warning : api::ArrayAt(response, "warnings")) {
    if (!warning.is_string() || warning.get_string().empty() || room == 0) continue;
    room -= answer.warnings.emplace_back(warning.get_string().subview(0, room)).size();
  }
  if (!api::FlagAt(response, "allowed")) answer.outcome = WebhookDenial(webhook, response);
  return answer;
}

Result<> HeedAnswer(AdmissionResponse& answer, Call& call) {
  for (std::string& warning : answer.warnings) call.Warn(std::move(warning));
  return answer.outcome;
}

// Whether the object changed.
Result<bool> RunMutatingWebhook(WebhookInvocation& invocation, Change& change) {
  AdmissionResponse answer = CallWebhook(change.registry, invocation);
  SKIFF_TRY(HeedAnswer(answer, change.call));
  if (!answer.patch) return false;
  const auto unusable = [&](std::string_view why) {
    return Fail(Reason::kInternalError, "Internal error occurred: the patch from admission webhook {:?} failed: {}",
                invocation.webhook.name, why);
  };
  if (change.object == nullptr) return unusable("a deletion has no object to modify");
  const Result<api::Json> edited = api::ApplyJsonPatch(std::move(invocation.request["object"]), *answer.patch);
  if (!edited.ok()) return unusable(edited.error().message);
  Result<bool> changed = invocation.subject.Adopt(*edited, *change.object);
  if (!changed.ok()) return unusable(changed.error().message);
  return changed;
}

// Whether the object changed.
Result<bool> ReinvokePlugins(std::span<const AdmissionPluginPtr> plugins, Change& change) {
  const std::string before = api::Encode(*change.object);
  for (const AdmissionPluginPtr& plugin : plugins) SKIFF_TRY(plugin->Mutate(change));
  return api::Encode(*change.object) != before;
}

}  // namespace

AdmissionResponse CallWebhook(const Registry& registry, const WebhookInvocation& invocation) {
  if (invocation.webhook.endpoint->IsSimulated(registry)) {
    AdmissionResponse passed;
    passed.warnings.push_back(
        fmt::format("admission webhook {:?} was passed over, because its pods are simulated", invocation.webhook.name));
    return passed;
  }
  Result<AdmissionResponse> answer = AskWebhook(registry, invocation);
  if (answer.ok()) return std::move(*answer);
  // That is no failure of the webhook's, so its failure policy must not let the request through.
  if (Cancelled()) return {.outcome = Fail(Reason::kServiceUnavailable, "the request was cancelled")};
  const std::string why =
      fmt::format("failed calling webhook {:?}: {}", invocation.webhook.name, answer.error().message);
  if (invocation.webhook.fails_open) {
    log::Warning("{}; its failure policy lets the request go on", why);
    return {};
  }
  Error error = Fail(Reason::kInternalError, "Internal error occurred: {}", why);
  error.details.causes.push_back({.message = why});
  return {.outcome = std::move(error)};
}

Result<> DispatchMutating(std::span<const std::shared_ptr<const Webhook>> webhooks, Change& change,
                          std::span<const AdmissionPluginPtr> built_in) {
  int edits = 0;
  std::vector<std::optional<int>> edits_seen(webhooks.size());
  for (const bool again : {false, true}) {
    if (again && edits > 0 && SKIFF_TRY(ReinvokePlugins(built_in, change))) ++edits;
    for (size_t i = 0; i < webhooks.size(); ++i) {
      const Webhook& webhook = *webhooks[i];
      if (again && (!webhook.reinvoked || edits_seen[i].value_or(edits) == edits)) continue;
      std::optional<WebhookInvocation> invocation = SKIFF_TRY(MatchWebhook(webhook, change));
      if (!invocation) continue;
      if (SKIFF_TRY(RunMutatingWebhook(*invocation, change))) ++edits;
      edits_seen[i] = edits;
    }
  }
  return {};
}

Result<> DispatchValidating(std::span<const std::shared_ptr<const Webhook>> webhooks, const Change& change) {
  std::vector<WebhookInvocation> invocations;
  for (const std::shared_ptr<const Webhook>& webhook : webhooks) {
    std::optional<WebhookInvocation> invocation = SKIFF_TRY(MatchWebhook(*webhook, change));
    if (invocation) invocations.push_back(std::move(*invocation));
  }
  if (invocations.empty()) return {};
  std::vector<AdmissionResponse> answers(invocations.size());
  ForEachConcurrently(invocations.size(), invocations.size(),
                      [&](size_t i) { answers[i] = CallWebhook(change.registry, invocations[i]); });
  Result<> outcome;
  for (AdmissionResponse& answer : answers) {
    Result<> heeded = HeedAnswer(answer, change.call);
    if (outcome.ok()) outcome = std::move(heeded);
  }
  return outcome;
}

}  // namespace skiff::apiserver
