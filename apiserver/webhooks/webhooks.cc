#include "apiserver/webhooks/webhooks.h"

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "api/codec.h"
#include "api/patch/patch.h"
#include "api/status.h"
#include "apiserver/registry/derived.h"
#include "apiserver/registry/keys.h"
#include "apiserver/validation/validation.h"
#include "apiserver/webhooks/verdict.h"

namespace skiff::apiserver {
namespace {

using WebhookList = std::vector<Webhook>;

// In the order of their configurations' names.
template <typename Configuration>
Derived<WebhookList> ConfiguredWebhooks(Registry& registry) {
  const api::Resource& resource = api::ResourceOf<Configuration>();
  return {registry.store(), {KeyPrefix(resource)}, [&registry, &resource] {
            WebhookList all;
            for (const Bytes& bytes : registry.ReadAll(resource)) {
              for (Webhook& webhook : WebhooksIn(api::Decode<Configuration>(*bytes))) all.push_back(std::move(webhook));
            }
            return all;
          }};
}

// No webhook sees these, or a broken one could never be removed.
bool ConfiguresWebhooks(const Change& change) { return change.resource.id.group == "admissionregistration.k8s.io"; }

// Whether a rule asks by name for requests that change no stored object, and so are put to no webhook.
bool AsksForUnseenRequests(const admissionregistration::v1::RuleWithOperations& rule) {
  return Contains(rule.operations(), "CONNECT") || std::ranges::any_of(rule.rule().resources(), [](const auto& name) {
           return name == "pods/eviction" || name == "serviceaccounts/token" || name == "bindings" ||
                  name.ends_with("accessreviews") || name == "tokenreviews";
         });
}

void VetConditions(const Webhook& webhook, const FieldPath& at, Call& call) {
  for (int i = 0; i < std::ssize(webhook.conditions); ++i) {
    const Result<cel::Program>& condition = webhook.conditions[i];
    const FieldPath path = at("matchConditions", i);
    if (!condition.ok()) {
      path("expression").Invalid("compilation failed: " + condition.error().message);
    } else if (condition->result() != cel::Kind::kBool && condition->result() != cel::Kind::kAny) {
      path("expression").Invalid("must evaluate to bool");
    } else if (!condition->missing_functions().empty()) {
      call.Warn(fmt::format("{}: skiff lacks {}; where the condition needs that, the failure policy decides",
                            path.Text(), fmt::join(condition->missing_functions(), ", ")));
    }
  }
}

// Refuses conditions that do not compile, and warns of what will not work here.
Result<> VetConfiguration(const Change& change) {
  std::vector<Cause> causes;
  const FieldPath root(causes);
  int index = 0;
  for (const Webhook& webhook : WebhooksIn(*change.object)) {
    const FieldPath at = root("webhooks", index++);
    VetConditions(webhook, at, change.call);
    if (const Result<net::Url> url = webhook.endpoint->Locate(change.registry); !url.ok()) {
      change.call.Warn(fmt::format("{}.clientConfig: {}; {}", at.Text(), url.error().message, kReachableServices));
    }
    if (std::ranges::any_of(webhook.rules, AsksForUnseenRequests)) {
      change.call.Warn(at.Text() + ".rules: skiff calls no webhook for CONNECT, evictions, tokens or reviews");
    }
  }
  if (causes.empty()) return {};
  return api::Invalid(change.resource.id.group, change.resource.type.kind, api::MetadataOf(*change.object).name(),
                      std::move(causes));
}

Result<> HeedVerdict(WebhookVerdict& verdict, Call& call) {
  for (std::string& warning : verdict.warnings) call.Warn(std::move(warning));
  return verdict.outcome;
}

// Whether the object changed.
Result<bool> RunMutatingWebhook(WebhookInvocation& invocation, Change& change) {
  WebhookVerdict verdict = CallWebhook(change.registry, invocation);
  SKIFF_TRY(HeedVerdict(verdict, change.call));
  if (!verdict.patch) return false;
  const auto unusable = [&](std::string_view why) {
    return Fail(Reason::kInternalError, "Internal error occurred: the patch from admission webhook {:?} failed: {}",
                invocation.webhook.name, why);
  };
  if (change.object == nullptr) return unusable("a deletion has no object to modify");
  const Result<api::Json> edited = api::ApplyJsonPatch(std::move(invocation.request["object"]), *verdict.patch);
  if (!edited.ok()) return unusable(edited.error().message);
  Result<bool> changed = invocation.subject.Adopt(*edited, *change.object);
  if (!changed.ok()) return unusable(changed.error().message);
  return changed;
}

class WebhookAdmission : public Admission {
 public:
  explicit WebhookAdmission(Registry& registry)
      : mutating_(ConfiguredWebhooks<admissionregistration::v1::MutatingWebhookConfiguration>(registry)),
        validating_(ConfiguredWebhooks<admissionregistration::v1::ValidatingWebhookConfiguration>(registry)) {}

  // One at a time. In a second round, those that asked for it are called again if the object has changed since.
  Result<> Mutate(Change& change) override {
    const std::shared_ptr<const WebhookList> webhooks = mutating_.Get();
    if (webhooks->empty() || change.call.skips_webhooks || ConfiguresWebhooks(change)) return {};
    int edits = 0;
    std::vector<std::optional<int>> edits_seen(webhooks->size());
    for (const bool again : {false, true}) {
      for (size_t i = 0; i < webhooks->size(); ++i) {
        const Webhook& webhook = (*webhooks)[i];
        if (again && (!webhook.reinvoked || edits_seen[i].value_or(edits) == edits)) continue;
        std::optional<WebhookInvocation> invocation = SKIFF_TRY(MatchWebhook(webhook, change));
        if (!invocation) continue;
        if (SKIFF_TRY(RunMutatingWebhook(*invocation, change))) ++edits;
        edits_seen[i] = edits;
      }
    }
    return {};
  }

  // All at once. Of several refusals, the client hears the first in order.
  Result<> Validate(const Change& change) override {
    if (ConfiguresWebhooks(change)) return change.object != nullptr ? VetConfiguration(change) : Result<>();
    const std::shared_ptr<const WebhookList> webhooks = validating_.Get();
    if (webhooks->empty() || change.call.skips_webhooks) return {};
    std::vector<WebhookInvocation> invocations;
    for (const Webhook& webhook : *webhooks) {
      std::optional<WebhookInvocation> invocation = SKIFF_TRY(MatchWebhook(webhook, change));
      if (invocation) invocations.push_back(std::move(*invocation));
    }
    std::vector<WebhookVerdict> verdicts(invocations.size());
    ForEachConcurrently(invocations.size(), invocations.size(),
                        [&](size_t i) { verdicts[i] = CallWebhook(change.registry, invocations[i]); });
    Result<> outcome;
    for (WebhookVerdict& verdict : verdicts) {
      Result<> heeded = HeedVerdict(verdict, change.call);
      if (outcome.ok()) outcome = std::move(heeded);
    }
    return outcome;
  }

 private:
  Derived<WebhookList> mutating_;
  Derived<WebhookList> validating_;
};

}  // namespace

void InstallWebhooks(Registry& registry) { registry.AddAdmission(std::make_shared<WebhookAdmission>(registry)); }

}  // namespace skiff::apiserver
