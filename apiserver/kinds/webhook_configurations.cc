#include <algorithm>

#include "apiserver/kinds/strategies.h"
#include "apiserver/validation/admission_rules.h"
#include "base/text.h"
#include "cel/admission.h"
#include "proto/admissionregistration/v1/webhooks.pb.h"

namespace skiff::apiserver {
namespace {

std::string_view CheckWebhookUrl(std::string_view url) {
  constexpr std::string_view kScheme = "https://";
  if (!EqualIgnoringCase(url.substr(0, kScheme.size()), kScheme)) return "'https' is the only allowed URL scheme";
  const std::string_view host = Cut(url.substr(kScheme.size()), '/').first;
  if (host.empty()) return "host must be specified";
  if (Contains(host, '@')) return "user information is not permitted in the URL";
  if (url.find_first_of("?#") != std::string_view::npos) return "queries and fragments are not permitted in the URL";
  const size_t colon = host.ends_with(']') ? std::string_view::npos : host.rfind(':');
  if (colon != std::string_view::npos && host.find_first_not_of("0123456789", colon + 1) != std::string_view::npos)
    return "the port must be a number";
  return host.find_first_of(" \t\r\n\\^`{|}") != std::string_view::npos ? "the host has an invalid character" : "";
}

std::string_view CheckWebhookName(std::string_view name) {
  if (std::ranges::count(name, '.') < 2) return "should be a domain with at least three segments separated by dots";
  return api::CheckDnsSubdomain(name);
}

std::string_view CheckWebhookPath(std::string_view path) {
  if (!path.starts_with('/')) return "must start with a '/'";
  path.remove_prefix(1);
  if (path.size() > 1 && path.ends_with('/')) path.remove_suffix(1);
  const auto valid = [](std::string_view segment) { return api::CheckDnsSubdomain(segment).empty(); };
  return std::ranges::all_of(Split(path, '/'), valid) ? "" : "each segment must be a lowercase RFC 1123 subdomain";
}

void ValidateWebhookTarget(const admissionregistration::v1::WebhookClientConfig& config, const FieldPath& at) {
  if (config.has_url() == config.has_service()) return at.Required("exactly one of url or service is required");
  if (config.has_url()) {
    at("url").Satisfies(config.url(), CheckWebhookUrl);
    return;
  }
  // Kubernetes blames each of these for the other.
  if (config.service().name().empty()) at("service.namespace").Required("the service's name is required");
  if (config.service().namespace_().empty()) at("service.name").Required("the service's namespace is required");
  at("service.port").Port(config.service().port());
  at("service.path").EmptyOr(config.service().path(), CheckWebhookPath);
}

void ValidateConfiguredWebhook(const auto& hook, const FieldPath& at) {
  at("name").PresentAnd(hook.name(), CheckWebhookName);
  ForEachAt(hook.rules(), at, "rules", ValidateAdmissionRule);
  at("failurePolicy").OneOf(hook.failure_policy(), {"Fail", "Ignore"});
  at("matchPolicy").OneOf(hook.match_policy(), {"Equivalent", "Exact"});
  if (at("sideEffects").Present(hook.side_effects()))
    at("sideEffects").OneOf(hook.side_effects(), {"None", "NoneOnDryRun"});
  at("timeoutSeconds").Between(hook.timeout_seconds(), 1, 30);
  ValidateLabelSelector(hook.namespace_selector(), at("namespaceSelector"));
  ValidateLabelSelector(hook.object_selector(), at("objectSelector"));
  if constexpr (requires { hook.reinvocation_policy(); })
    at("reinvocationPolicy").OneOf(hook.reinvocation_policy(), {"IfNeeded", "Never"});
  ValidateWebhookTarget(hook.client_config(), at("clientConfig"));
  const auto& versions = hook.admission_review_versions();
  if (versions.empty()) {
    at("admissionReviewVersions").Required("must specify one of v1, v1beta1");
  } else if (!Contains(versions, "v1") && !Contains(versions, "v1beta1")) {
    at("admissionReviewVersions").Invalid("must include at least one of v1, v1beta1");
  }
  SeenNames seen;
  ForEachAt(versions, at, "admissionReviewVersions", [&](const std::string& version, const FieldPath& here) {
    if (!seen.Insert(version)) return here.Invalid(version, "duplicate version");
    here.Satisfies(version, api::CheckDns1035Label);
  });
  ValidateMatchConditions(hook.match_conditions(), at);
  const cel::AdmissionCompiler compiler(cel::Compiling::kToStore, /*has_params=*/false);
  ForEachAt(hook.match_conditions(), at, "matchConditions", [&](const auto& condition, const FieldPath& here) {
    const std::string_view source = Trim(condition.expression());
    const Result<cel::Program> program = compiler.CompileMatchCondition(source);
    if (!source.empty() && !program.ok()) here("expression").Invalid(source, program.error().message);
  });
}

template <typename T>
class WebhookConfigurationStrategy final : public TypedStrategy<T> {
 public:
  // If webhooks saw these, a broken one could never be removed.
  WebhookConfigurationStrategy() : TypedStrategy<T>({.update_needs_version = true, .skips_webhooks = true}) {}

 private:
  void SetDefaults(T& configuration) const override {
    for (auto& hook : *configuration.mutable_webhooks()) {
      if (!hook.has_failure_policy()) hook.set_failure_policy("Fail");
      if (!hook.has_match_policy()) hook.set_match_policy("Equivalent");
      if (!hook.has_timeout_seconds()) hook.set_timeout_seconds(10);
      hook.mutable_namespace_selector();
      hook.mutable_object_selector();
      if constexpr (requires { hook.reinvocation_policy(); }) {
        if (!hook.has_reinvocation_policy()) hook.set_reinvocation_policy("Never");
      }
      if (hook.client_config().has_service() && !hook.client_config().service().has_port()) {
        hook.mutable_client_config()->mutable_service()->set_port(443);
      }
      for (auto& rule : *hook.mutable_rules()) {
        if (!rule.rule().has_scope()) rule.mutable_rule()->set_scope("*");
      }
    }
  }

  Result<> PrepareObject(T& configuration, const T* old, Change& /*change*/) const override {
    if (old == nullptr || !std::ranges::equal(configuration.webhooks(), old->webhooks(), SameMessage)) {
      RaiseGeneration(*configuration.mutable_metadata());
    }
    return {};
  }

  void Check(const T& configuration, const FieldPath& root) const override {
    SeenNames names;
    ForEachAt(configuration.webhooks(), root, "webhooks", [&](const auto& hook, const FieldPath& at) {
      ValidateConfiguredWebhook(hook, at);
      names.Unique(hook.name(), at("name"));
    });
  }
};

}  // namespace

StrategyPtr WebhookStrategies(const api::Resource& resource) {
  return StrategyAmong<WebhookConfigurationStrategy<admissionregistration::v1::MutatingWebhookConfiguration>,
                       WebhookConfigurationStrategy<admissionregistration::v1::ValidatingWebhookConfiguration>>(
      resource);
}

}  // namespace skiff::apiserver
