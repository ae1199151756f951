#include "apiserver/webhooks/matcher.h"

#include <algorithm>
#include <utility>

#include "api/status.h"
#include "proto/core/v1/namespace.pb.h"

namespace skiff::apiserver {
namespace {

template <typename Entry>
Webhook WebhookFrom(const Entry& entry) {
  const cel::Variable variables[] = {{"object"}, {"oldObject"}, {"request"}, {"authorizer"}};
  Webhook webhook{.name = entry.name(), .rules = {entry.rules().begin(), entry.rules().end()}};
  webhook.matches_equivalents = entry.match_policy() != "Exact";
  webhook.namespace_selector = api::LabelSelector::From(entry.namespace_selector()).value_or({});
  webhook.object_selector = api::LabelSelector::From(entry.object_selector()).value_or({});
  for (const auto& condition : entry.match_conditions()) {
    webhook.conditions.push_back(cel::Program::Compile(condition.expression(), variables));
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

Strategy::Traits TraitsOf(const Change& change) {
  const KindPtr kind = change.registry.catalog().Find(change.resource.id);
  return kind ? kind->traits() : Strategy::Traits();
}

bool RuleCovers(const admissionregistration::v1::RuleWithOperations& rule, const Change& change,
                const api::ResourceId& id) {
  const auto listed = [](const auto& names, std::string_view name) {
    return Contains(names, name) || Contains(names, "*");
  };
  // "*" is every resource but no subresource, and "pods/*" is pods as well as their subresources.
  const auto names_it = [&](std::string_view pattern) {
    const auto [resource, subresource] = Cut(pattern, '/');
    return (resource == "*" || resource == id.name) &&
           (subresource == "*" || subresource == AdmissionSubresource(change) ||
            subresource == change.call.request.subresource);
  };
  return rule.rule().scope() != (change.resource.namespaced ? "Cluster" : "Namespaced") &&
         listed(rule.rule().api_groups(), id.group) && listed(rule.rule().api_versions(), id.version) &&
         listed(rule.operations(), AdmissionOperation(change)) &&
         std::ranges::any_of(rule.rule().resources(), names_it);
}

// The resource under which the webhook's rules know the change, if any.
std::optional<api::ResourceId> RuledResource(const Webhook& webhook, const Change& change) {
  const auto covered = [&](const api::ResourceId& id) {
    return std::ranges::any_of(webhook.rules, [&](const auto& rule) { return RuleCovers(rule, change, id); });
  };
  if (covered(change.resource.id)) return change.resource.id;
  if (!webhook.matches_equivalents) return std::nullopt;
  const Catalog& catalog = change.registry.catalog();
  const std::shared_ptr<const Kinds> custom = catalog.custom();
  for (const KindPtr& kind : change.resource.type.unstructured() ? *custom : catalog.builtin()) {
    if (kind->resource.stored_as == change.resource.stored_as && covered(kind->resource.id)) return kind->resource.id;
  }
  return std::nullopt;
}

bool NamespaceSelected(const api::LabelSelector& selector, const Change& change) {
  if (selector.empty()) return true;
  if (TraitsOf(change).is_namespace) {
    return selector.Matches(api::MetadataOf(change.object != nullptr ? *change.object : *change.old).labels());
  }
  if (!change.resource.namespaced) return true;
  const Bytes home =
      change.registry.Read(api::ResourceOf<core::v1::Namespace>(), "", change.call.request.namespace_name);
  return home && selector.Matches(api::MetaView(*home));
}

bool ObjectSelected(const api::LabelSelector& selector, const Change& change) {
  if (IsAdmittedAsOtherKind(change)) return selector.Matches(api::StringMap());  // Which has no labels.
  const auto selected = [&](const api::Message* object) {
    return object != nullptr && selector.Matches(api::MetadataOf(*object).labels());
  };
  return selected(change.object) || selected(change.old);
}

// A condition that is false outweighs one that cannot be evaluated.
Result<bool> ConditionsHold(const Webhook& webhook, const api::Json& request) {
  const cel::Value whole = cel::Value::FromJson(request);
  Result<bool> outcome = true;
  for (const Result<cel::Program>& condition : webhook.conditions) {
    cel::Meter meter(cel::kCostLimit);
    const cel::Value value =
        condition.ok()
            ? condition->Evaluate({*whole.FindField("object"), *whole.FindField("oldObject"), whole, {}}, meter)
            : cel::Value::Failure(condition.error().message);
    if (value.Is(false)) return false;
    if (value.Is(true)) continue;
    outcome = Fail(Reason::kForbidden, "a match condition of webhook {:?} resulted in error: {}", webhook.name,
                   value.failed() ? value.text() : "it is not a bool");
  }
  return outcome;
}

}  // namespace

std::vector<Webhook> WebhooksIn(const api::Message& configuration) {
  std::vector<Webhook> webhooks;
  AppendWebhooks<admissionregistration::v1::MutatingWebhookConfiguration>(configuration, webhooks);
  AppendWebhooks<admissionregistration::v1::ValidatingWebhookConfiguration>(configuration, webhooks);
  return webhooks;
}

Result<std::optional<WebhookInvocation>> MatchWebhook(const Webhook& webhook, const Change& change) {
  if (!NamespaceSelected(webhook.namespace_selector, change) || !ObjectSelected(webhook.object_selector, change)) {
    return std::nullopt;
  }
  const std::optional<api::ResourceId> ruled = RuledResource(webhook, change);
  if (!ruled || TraitsOf(change).skips_webhooks) return std::nullopt;
  const KindPtr own = change.registry.catalog().Find(change.resource.id);
  const KindPtr shown = change.registry.catalog().Find(*ruled);
  if (!own || !shown) return Fail(Reason::kNotFound, "{} is no longer served", change.resource.id.Qualified());

  const VersionedAttributes subject(change, own, shown);
  api::Json request = SKIFF_TRY(subject.Request());
  const Result<bool> holds = ConditionsHold(webhook, request);
  if (!holds.ok() && !webhook.fails_open) {
    return api::Forbidden(change.resource.id, change.call.request.name, holds.error().message);
  }
  if (!holds.value_or(false)) return std::nullopt;
  return WebhookInvocation{webhook, subject, std::move(request.get_object())};
}

}  // namespace skiff::apiserver
