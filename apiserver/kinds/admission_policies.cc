// ValidatingAdmissionPolicies and their bindings.

#include <algorithm>

#include "api/codec.h"
#include "api/status.h"
#include "api/text/json_path.h"
#include "apiserver/kinds/strategies.h"
#include "apiserver/policies/compilation.h"
#include "apiserver/policies/params.h"
#include "apiserver/validation/admission_rules.h"
#include "base/text.h"

namespace skiff::apiserver {
namespace {

namespace policies = admissionregistration::v1;

// If webhooks saw these, a broken one could keep a broken policy in place.
constexpr Strategy::Traits kAdmissionPolicyTraits{
    .update_needs_version = true, .status_keeps_labels = true, .skips_webhooks = true};

void DefaultMatchResources(policies::MatchResources& match) {
  if (!match.has_match_policy()) match.set_match_policy("Equivalent");
  match.mutable_namespace_selector();
  match.mutable_object_selector();
  for (auto* rules : {match.mutable_resource_rules(), match.mutable_exclude_resource_rules()}) {
    for (policies::NamedRuleWithOperations& named : *rules) {
      policies::Rule& rule = *named.mutable_rule_with_operations()->mutable_rule();
      if (!rule.has_scope()) rule.set_scope("*");
    }
  }
}

void ValidateNamedRule(const policies::NamedRuleWithOperations& rule, const FieldPath& at) {
  SeenNames names;
  ForEachAt(rule.resource_names(), at, "resourceNames", [&](const std::string& name, const FieldPath& here) {
    here.EmptyOr(name, api::CheckPathSegment);
    names.Unique(name, here);
  });
  ValidateAdmissionRule(rule.rule_with_operations(), at);
}

void ValidateMatchResources(const policies::MatchResources& match, const FieldPath& at) {
  at("matchPolicy").OneOf(match.match_policy(), {"Equivalent", "Exact"});
  ValidateLabelSelector(match.namespace_selector(), at("namespaceSelector"));
  ValidateLabelSelector(match.object_selector(), at("objectSelector"));
  ForEachAt(match.resource_rules(), at, "resourceRules", ValidateNamedRule);
  ForEachAt(match.exclude_resource_rules(), at, "excludeResourceRules", ValidateNamedRule);
}

// Empty for the core group.
std::string_view GroupOfParamKind(const policies::ParamKind& kind) {
  return Contains(kind.api_version(), '/') ? Cut(kind.api_version(), '/').first : "";
}

void ValidateParamKind(const policies::ParamKind& kind, const FieldPath& at) {
  if (at("apiVersion").Present(kind.api_version())) {
    at("apiVersion").EmptyOr(GroupOfParamKind(kind), api::CheckDnsSubdomain);
    at("apiVersion").Satisfies(kind.api_version().substr(kind.api_version().find('/') + 1), api::CheckDns1035Label);
  }
  at("kind").PresentAnd(Lower(kind.kind()), api::CheckDns1035Label);
}

std::string_view CheckCelIdentifier(std::string_view name) {
  const auto is_letter = [](char c) { return c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); };
  const bool spelt =
      is_letter(name[0]) && std::ranges::all_of(name, [&](char c) { return is_letter(c) || (c >= '0' && c <= '9'); });
  return spelt && !cel::IsReservedWord(name) ? "" : "is not a valid CEL identifier";
}

void ReportCompilation(std::string_view source, const PolicyExpression& compiled, const FieldPath& at) {
  if (at.Present(Trim(source)) && !compiled.ok()) at.Invalid(source, compiled.error().message);
}

void ValidatePolicyValidation(const policies::Validation& validation, const CompiledPolicy::Validation& compiled,
                              const FieldPath& at) {
  ReportCompilation(validation.expression(), compiled.expression, at("expression"));
  if (compiled.message && !compiled.message->ok()) {
    at("messageExpression").Invalid(validation.message_expression(), compiled.message->error().message);
  }
  const std::string_view message = Trim(validation.message());
  if ((message.empty() && !validation.message().empty()) || message.find_first_of("\r\n") != std::string_view::npos) {
    at("message").Invalid(validation.message(), "must be one line that is not blank");
  }
  if (validation.has_reason())
    at("reason").OneOf(validation.reason(), {"Forbidden", "Invalid", "RequestEntityTooLarge"});
}

void ValidateAuditAnnotations(const std::string& policy_name, const CompiledPolicy& policy, const FieldPath& spec) {
  constexpr int kMaxAuditAnnotations = 20;
  constexpr size_t kMaxValueExpressionBytes = 5 << 10;
  if (policy.spec.audit_annotations_size() > kMaxAuditAnnotations) {
    spec("auditAnnotations").Invalid(fmt::format("must not have more than {} items", kMaxAuditAnnotations));
  }
  SeenNames keys;
  auto compiled = policy.audit_values.begin();
  ForEachAt(
      policy.spec.audit_annotations(), spec, "auditAnnotations", [&](const auto& annotation, const FieldPath& at) {
        at("key").Satisfies(policy_name + '/' + annotation.key(), api::CheckQualifiedName);
        keys.Unique(annotation.key(), at("key"));
        ReportCompilation(annotation.value_expression(), *compiled++, at("valueExpression"));
        if (Trim(annotation.value_expression()).size() > kMaxValueExpressionBytes) {
          at("valueExpression").Required(fmt::format("must not exceed {} bytes in length", kMaxValueExpressionBytes));
        }
      });
}

void ValidatePolicyExpressions(const policies::ValidatingAdmissionPolicy& policy, const FieldPath& at) {
  const policies::ValidatingAdmissionPolicySpec& spec = policy.spec();
  const CompiledPolicy compiled = CompilePolicy(spec, cel::Compiling::kToStore);
  ValidateMatchConditions(spec.match_conditions(), at);
  for (int i = 0; i < spec.match_conditions_size(); ++i) {
    const std::string_view source = Trim(spec.match_conditions(i).expression());
    if (!source.empty())
      ReportCompilation(source, compiled.match_conditions[i], at("matchConditions", i)("expression"));
  }
  for (int i = 0; i < spec.variables_size(); ++i) {
    const FieldPath here = at("variables", i);
    if (here("name").Present(Trim(spec.variables(i).name())))
      here("name").Satisfies(spec.variables(i).name(), CheckCelIdentifier);
    ReportCompilation(spec.variables(i).expression(), compiled.variables[i].expression, here("expression"));
  }
  for (int i = 0; i < spec.validations_size(); ++i) {
    ValidatePolicyValidation(spec.validations(i), compiled.validations[i], at("validations", i));
  }
  ValidateAuditAnnotations(policy.metadata().name(), compiled, at);
  if (spec.validations().empty() && spec.audit_annotations().empty()) {
    for (const char* list : {"validations", "auditAnnotations"})
      at(list).Required("validations or auditAnnotations must have an item");
  }
}

// Messages can disclose params, so whoever chooses them must be allowed to read them. Without a kind that is served,
// that takes the right to read any.
Result<> AuthorizeParams(const Change& change, const policies::ParamKind* wanted, const policies::ParamRef& reference,
                         std::string field) {
  Call reading{change.call.user,
               {.resource = {"*", "*", "*"}, .namespace_name = reference.namespace_(), .name = reference.name()}};
  if (wanted != nullptr) {
    const KindPtr kind = FindParamKind(change.registry.catalog(), *wanted);
    reading.request.resource =
        kind ? kind->resource.id : api::ResourceId{std::string(GroupOfParamKind(*wanted)), "*", "*"};
  }
  Result<> permitted =
      change.registry.Permits(reading, reference.name().empty() ? client::Verb::kList : client::Verb::kGet);
  if (!permitted.Is(Reason::kForbidden)) return permitted;
  return api::Invalid(change.resource.id.group, change.resource.type.kind, api::MetadataOf(*change.object).name(),
                      {ForbiddenCause(std::move(field), permitted.error().message)});
}

class AdmissionPolicyStrategy final : public SpecStrategy<policies::ValidatingAdmissionPolicy> {
 public:
  AdmissionPolicyStrategy() : SpecStrategy(kAdmissionPolicyTraits) {}

 private:
  void SetDefaults(Object& policy) const override {
    policies::ValidatingAdmissionPolicySpec& spec = *policy.mutable_spec();
    if (!spec.has_failure_policy()) spec.set_failure_policy("Fail");
    if (spec.has_match_constraints()) DefaultMatchResources(*spec.mutable_match_constraints());
  }

  Result<> PrepareObject(Object& policy, const Object* old, Change& change) const override {
    const policies::ParamKind& kind = policy.spec().param_kind();
    if (policy.spec().has_param_kind() && (old == nullptr || !SameMessage(kind, old->spec().param_kind()))) {
      policies::ParamRef all;
      all.set_namespace_("*");
      all.set_name("*");
      SKIFF_TRY(AuthorizeParams(change, &kind, all, "spec.paramKind"));
    }
    return SpecStrategy::PrepareObject(policy, old, change);
  }

  void Check(const Object& policy, const FieldPath& root) const override {
    const policies::ValidatingAdmissionPolicySpec& spec = policy.spec();
    const FieldPath at = root("spec");
    at("failurePolicy").OneOf(spec.failure_policy(), {"Fail", "Ignore"});
    if (spec.has_param_kind()) ValidateParamKind(spec.param_kind(), at("paramKind"));
    if (spec.has_match_constraints()) {
      ValidateMatchResources(spec.match_constraints(), at("matchConstraints"));
      if (spec.match_constraints().resource_rules().empty()) at("matchConstraints.resourceRules").Required();
    } else {
      at("matchConstraints").Required();
    }
    ValidatePolicyExpressions(policy, at);
  }

  void CheckStatus(const Object& policy, const Object& /*old*/, const FieldPath& at) const override {
    ValidateConditions(policy.status().conditions(), at);
    ForEachAt(
        policy.status().type_checking().expression_warnings(), at, "typeChecking.expressionWarnings",
        [](const policies::ExpressionWarning& warning, const FieldPath& here) {
          const std::string_view field = Trim(warning.field_ref());
          if (here("fieldRef").Present(field) &&
              !api::SelectJsonPath(api::Json(), fmt::format("{}{}", field.starts_with('.') ? "" : ".", field)).ok())
            here("fieldRef").Invalid(field, "must be a JSONPath");
          here("warning").Present(warning.warning());
        });
  }

  void Warn(const Object& policy, const Object* /*old*/, Call& call) const override {
    if (std::ranges::any_of(policy.spec().match_constraints().resource_rules(),
                            [](const auto& rule) { return AsksForUnseenRequests(rule.rule_with_operations()); })) {
      call.Warn("spec.matchConstraints.resourceRules: skiff evaluates no policy for CONNECT, evictions or tokens");
    }
  }
};

void ValidateParamRef(const policies::ParamRef& reference, const FieldPath& at) {
  at("name").EmptyOr(reference.name(), api::CheckPathSegment);
  ValidateLabelSelector(reference.selector(), at("selector"));
  if (reference.name().empty() && !reference.has_selector()) at.Required("one of name or selector must be specified");
  if (!reference.name().empty() && reference.has_selector()) {
    for (const char* field : {"name", "selector"}) at(field).Forbidden("name and selector are mutually exclusive");
  }
  if (at("parameterNotFoundAction").Present(reference.parameter_not_found_action())) {
    at("parameterNotFoundAction").OneOf(reference.parameter_not_found_action(), {"Deny", "Allow"});
  }
}

class PolicyBindingStrategy final : public SpecStrategy<policies::ValidatingAdmissionPolicyBinding> {
 public:
  PolicyBindingStrategy() : SpecStrategy(kAdmissionPolicyTraits) {}

 private:
  void SetDefaults(Object& binding) const override {
    if (binding.spec().has_match_resources()) DefaultMatchResources(*binding.mutable_spec()->mutable_match_resources());
  }

  Result<> PrepareObject(Object& binding, const Object* old, Change& change) const override {
    using Policy = policies::ValidatingAdmissionPolicy;
    const policies::ValidatingAdmissionPolicyBindingSpec& spec = binding.spec();
    const bool unchanged = old != nullptr && spec.policy_name() == old->spec().policy_name() &&
                           SameMessage(spec.param_ref(), old->spec().param_ref());
    if (spec.has_param_ref() && !unchanged) {
      const Bytes stored = change.registry.Read(api::ResourceOf<Policy>(), "", spec.policy_name());
      const Policy policy = stored ? api::Decode<Policy>(*stored) : Policy();
      SKIFF_TRY(AuthorizeParams(change, policy.spec().has_param_kind() ? &policy.spec().param_kind() : nullptr,
                                spec.param_ref(), "spec.paramRef"));
    }
    return SpecStrategy::PrepareObject(binding, old, change);
  }

  void Check(const Object& binding, const FieldPath& root) const override {
    const policies::ValidatingAdmissionPolicyBindingSpec& spec = binding.spec();
    const FieldPath at = root("spec");
    at("policyName").PresentAnd(spec.policy_name(), api::CheckDnsSubdomain);
    if (spec.has_param_ref()) ValidateParamRef(spec.param_ref(), at("paramRef"));
    if (spec.has_match_resources()) ValidateMatchResources(spec.match_resources(), at("matchResources"));
    SeenNames actions;
    ForEachAt(spec.validation_actions(), at, "validationActions",
              [&](const std::string& action, const FieldPath& here) {
                here.OneOf(action, {"Audit", "Deny", "Warn"});
                actions.Unique(action, here);
              });
    if (spec.validation_actions().empty()) at("validationActions").Required();
    if (actions.Has("Deny") && actions.Has("Warn"))
      at("validationActions").Invalid("must not contain both Deny and Warn");
  }
};

}  // namespace

StrategyPtr AdmissionPolicyStrategies(const api::Resource& resource) {
  return StrategyAmong<AdmissionPolicyStrategy, PolicyBindingStrategy>(resource);
}

}  // namespace skiff::apiserver
