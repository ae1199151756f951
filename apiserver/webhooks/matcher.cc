#include "apiserver/webhooks/matcher.h"

#include <algorithm>
#include <utility>

#include "api/status.h"
#include "apiserver/webhooks/match_index.h"
#include "apiserver/webhooks/request_authorizer.h"
#include "apiserver/webhooks/rules.h"
#include "cel/admission.h"

namespace skiff::apiserver {
namespace {

template <typename Entry>
Webhook WebhookFrom(const Entry& entry) {
  const cel::AdmissionCompiler compiler(cel::Compiling::kToRun, /*has_params=*/false);
  Webhook webhook{.name = entry.name(), .rules = {entry.rules().begin(), entry.rules().end()}};
  webhook.matches_equivalents = entry.match_policy() != "Exact";
  webhook.namespace_selector = api::LabelSelector::From(entry.namespace_selector()).value_or({});
  webhook.object_selector = api::LabelSelector::From(entry.object_selector()).value_or({});
  for (const auto& condition : entry.match_conditions()) {
    webhook.conditions.push_back(compiler.CompileMatchCondition(condition.expression()));
  }
  webhook.endpoint = std::make_shared<const WebhookEndpoint>(entry.client_config());
  webhook.review_version = PreferredReviewVersion(entry.admission_review_versions());
  webhook.timeout = std::chrono::seconds(entry.timeout_seconds());
  webhook.fails_open = entry.failure_policy() == "Ignore";
  if constexpr (requires { entry.reinvocation_policy(); }) {
    webhook.mutating = true;
    webhook.reinvoked = entry.reinvocation_policy() == "IfNeeded";
  }
  return webhook;
}

template <typename Configuration>
void AppendWebhooks(const api::Message& message, std::vector<Webhook>& webhooks) {
  const auto* configuration = dynamic_cast<const Configuration*>(&message);
  if (configuration == nullptr) return;
  for (const auto& entry : configuration->webhooks()) webhooks.push_back(WebhookFrom(entry));
}

// A condition that is false outweighs one that cannot be evaluated.
Result<bool> ConditionsHold(const Webhook& webhook, const Change& change, const api::Json& request) {
  RequestAuthorizer authorizer(change);
  const api::Json absent;
  int64_t budget = cel::kMatchConditionsBudget;
  bool excluded = false;
  Result<bool> outcome = true;
  for (const Result<cel::Program>& condition : webhook.conditions) {
    cel::Meter meter(cel::kCostLimit);
    const cel::Value value =
        condition.ok() ? condition->Evaluate(cel::AdmissionVariables(request, absent, absent, authorizer.Variable()),
                                             meter, authorizer)
                       : cel::Value::Failure(condition.error().message);
    budget -= cel::kCostLimit - meter.left();
    if (budget < 0) return Fail(Reason::kForbidden, "{}", cel::kAdmissionOutOfBudget);
    excluded |= value.Is(false);
    if (value.kind() == cel::Kind::kBool) continue;
    outcome = Fail(Reason::kForbidden, "a match condition of webhook {:?} resulted in error: {}", webhook.name,
                   value.failed() ? value.text() : "it is not a bool");
  }
  if (excluded) return false;
  return outcome;
}

}  // namespace

std::vector<Webhook> WebhooksIn(const api::Message& configuration) {
  std::vector<Webhook> webhooks;
  AppendWebhooks<admissionregistration::v1::MutatingWebhookConfiguration>(configuration, webhooks);
  AppendWebhooks<admissionregistration::v1::ValidatingWebhookConfiguration>(configuration, webhooks);
  return webhooks;
}

ConfiguredWebhooks::ConfiguredWebhooks(Registry& registry, const api::Resource& configurations)
    : mutating_(&configurations == &api::ResourceOf<admissionregistration::v1::MutatingWebhookConfiguration>()),
      state_(registry.store(), {KeyPrefix(configurations)}, std::bind_front(Update, std::cref(configurations))) {}

void ConfiguredWebhooks::Update(const api::Resource& configurations, State& state,
                                std::span<const storage::Event> changes) {
  for (const storage::Event& change : changes) {
    const auto name_of = [&](size_t position) { return fmt::format("{} {:010}", change.key(), position); };
    for (size_t i = 0; change.before && i < *state.counts.Find(change.key()); ++i) state.webhooks.Erase(name_of(i));
    state.counts.Erase(change.key());
    if (!change.after) continue;
    const std::unique_ptr<api::Message> configuration(configurations.type.prototype->New());
    api::Decode(change.after->value, *configuration);
    size_t count = 0;
    for (Webhook& webhook : WebhooksIn(*configuration)) {
      // An earlier webhook may set the label that a mutating one selects by.
      const auto required = TermsToMatch(webhook.rules, webhook.namespace_selector,
                                         webhook.mutating ? api::LabelSelector() : webhook.object_selector);
      state.webhooks.Set(name_of(count++), required, std::make_shared<const Webhook>(std::move(webhook)));
    }
    state.counts.Set(change.key(), count);
  }
}

std::vector<std::shared_ptr<const Webhook>> ConfiguredWebhooks::For(const Change& change) {
  std::vector<std::shared_ptr<const Webhook>> found;
  const std::shared_ptr<const State> state = state_.Get();
  if (state->webhooks.empty() || TraitsOf(change).skips_webhooks) return found;
  for (const auto* webhook : MayMatch(state->webhooks, change, mutating_)) found.push_back(*webhook);
  return found;
}

Result<std::optional<WebhookInvocation>> MatchWebhook(const Webhook& webhook, const Change& change) {
  if (!NamespaceSelected(webhook.namespace_selector, change) || !ObjectSelected(webhook.object_selector, change)) {
    return std::nullopt;
  }
  const std::optional<api::ResourceId> ruled =
      CoveredResource(change, webhook.matches_equivalents, [&](const api::ResourceId& id) {
        return std::ranges::any_of(webhook.rules, [&](const auto& rule) { return RuleCovers(rule, change, id); });
      });
  if (!ruled || TraitsOf(change).skips_webhooks) return std::nullopt;

  const VersionedAttributes subject = SKIFF_TRY(AttributesAs(*ruled, change));
  api::Json request = SKIFF_TRY(subject.Request());
  const Result<bool> holds = ConditionsHold(webhook, change, request);
  if (!holds.ok() && !webhook.fails_open) {
    return api::Forbidden(change.resource.id, change.call.request.name, holds.error().message);
  }
  if (!holds.value_or(false)) return std::nullopt;
  return WebhookInvocation{webhook, subject, std::move(request.get_object())};
}

}  // namespace skiff::apiserver
