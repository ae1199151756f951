#include "apiserver/policies/policy_dispatcher.h"

#include <map>
#include <utility>

#include "api/codec.h"
#include "api/status.h"
#include "apiserver/policies/params.h"
#include "apiserver/policies/validator.h"
#include "apiserver/webhooks/rules.h"
#include "base/log.h"
#include "proto/core/v1/namespace.pb.h"

namespace skiff::apiserver {
namespace {

// One change on its way past the policies. Each form of it is computed once, when a policy first needs it.
class PolicyDispatch {
 public:
  explicit PolicyDispatch(const Change& change) : change_(change) {}

  void Apply(const BoundPolicy& policy) {
    const std::optional<api::ResourceId> matched = policy.constraints.Match(change_);
    if (!matched) return;
    const admissionregistration::v1::ParamKind& wanted = policy.compiled.spec.param_kind();
    const bool has_params = policy.compiled.spec.has_param_kind();
    const KindPtr param_kind = has_params ? FindParamKind(change_.registry.catalog(), wanted) : nullptr;
    if (has_params && !param_kind && !policy.compiled.fails_open()) {
      Deny(fmt::format("ValidatingAdmissionPolicy '{}'", policy.name),
           Fail(Reason::kInvalid, "failed to configure policy: no resource is served for its paramKind {}, Kind={}",
                wanted.api_version(), wanted.kind()));
    }
    if (has_params && !param_kind) return;
    for (const BoundPolicy::Binding& binding : policy.bindings) {
      if (!binding.resources.Match(change_)) continue;
      const std::string source =
          fmt::format("ValidatingAdmissionPolicy '{}' with binding '{}'", policy.name, binding.name);
      const Result<> evaluated = Evaluate(policy, binding, *matched, param_kind.get(), source);
      if (!evaluated.ok() && !policy.compiled.fails_open()) {
        Deny(source, Fail(Reason::kInvalid, "failed to configure binding: {}", evaluated.error().message));
      }
    }
  }

  const Result<>& outcome() const { return outcome_; }

 private:
  // An error is a failure to get as far as the expressions.
  Result<> Evaluate(const BoundPolicy& policy, const BoundPolicy::Binding& binding, const api::ResourceId& matched,
                    const Kind* param_kind, std::string_view source) {
    const api::Json* request = SKIFF_TRY(RequestAs(matched));
    std::vector<api::Json> all_params(1);
    if (param_kind != nullptr && binding.spec.has_param_ref()) {
      all_params = SKIFF_TRY(
          CollectParams(change_.registry, *param_kind, binding.spec.param_ref(), api::TextAt(*request, "namespace")));
    }
    for (const api::Json& params : all_params) {
      const PolicyDecision decision = EvaluatePolicy(policy.compiled, {change_, *request, NamespaceObject(), params});
      for (const Error& failure : decision.failures) Act(binding.spec.validation_actions(), source, failure);
      for (const Error& denial : decision.denials) Deny(source, denial);
      for (const auto& [key, value] : decision.audit_annotations)
        Audit(fmt::format("{}/{}: {}", policy.name, key, value));
    }
    return {};
  }

  void Act(const google::protobuf::RepeatedPtrField<std::string>& actions, std::string_view source,
           const Error& failure) {
    const std::string report = fmt::format("Validation failed for {}: {}", source, failure.message);
    if (Contains(actions, "Deny")) Deny(source, failure);
    if (Contains(actions, "Warn")) change_.call.Warn(report);
    if (Contains(actions, "Audit")) Audit(report);
  }

  void Deny(std::string_view source, const Error& why) {
    if (!outcome_.ok()) return;
    const std::string message = fmt::format("{} denied request: {}", source, why.message);
    Error denial = api::Forbidden(change_.resource.id, ObjectName(), message);
    denial.reason = why.reason;
    denial.details.causes.push_back({.message = message});
    outcome_ = std::move(denial);
  }

  // There is no audit log, so this goes to the server's.
  void Audit(std::string_view note) const {
    log::Info("audit: {} of {} {:?} in {:?} by {:?}: {}", AdmissionOperation(change_), change_.resource.id.Qualified(),
              ObjectName(), change_.call.request.namespace_name, change_.call.user.name, note);
  }

  const std::string& ObjectName() const {
    return api::MetadataOf(change_.object != nullptr ? *change_.object : *change_.old).name();
  }

  Result<const api::Json*> RequestAs(const api::ResourceId& id) {
    const std::string version = id.ApiVersion();
    if (!requests_.contains(version)) {
      const VersionedAttributes attributes = SKIFF_TRY(AttributesAs(id, change_));
      api::JsonObject request = SKIFF_TRY(attributes.Request());
      requests_.emplace(version, std::move(request));
    }
    return &requests_.at(version);
  }

  const api::Json& NamespaceObject() {
    if (!namespace_object_.is_null() || !change_.resource.namespaced) return namespace_object_;
    const api::Resource& namespaces = api::ResourceOf<core::v1::Namespace>();
    const Bytes home = change_.registry.Read(namespaces, "", change_.call.request.namespace_name);
    if (home) namespace_object_ = api::ToJson(namespaces.type, api::WithoutManagedFields(*home));
    return namespace_object_;
  }

  const Change& change_;
  std::map<std::string, api::Json> requests_;  // By the API version in which they show the objects.
  api::Json namespace_object_;
  Result<> outcome_;
};

}  // namespace

std::vector<BoundPolicy> StoredPolicies(const Registry& registry) {
  using admissionregistration::v1::ValidatingAdmissionPolicy;
  using admissionregistration::v1::ValidatingAdmissionPolicyBinding;
  std::map<std::string, std::vector<BoundPolicy::Binding>> bindings;
  for (const Bytes& bytes : registry.ReadAll(api::ResourceOf<ValidatingAdmissionPolicyBinding>())) {
    const auto binding = api::Decode<ValidatingAdmissionPolicyBinding>(*bytes);
    bindings[binding.spec().policy_name()].push_back(
        {binding.metadata().name(), binding.spec(), ResourceMatcher(binding.spec().match_resources())});
  }
  std::vector<BoundPolicy> policies;
  for (auto& [name, its_bindings] : bindings) {
    const Bytes bytes = registry.Read(api::ResourceOf<ValidatingAdmissionPolicy>(), "", name);
    if (!bytes) continue;
    const auto policy = api::Decode<ValidatingAdmissionPolicy>(*bytes);
    policies.push_back({name, CompilePolicy(policy.spec()), ResourceMatcher(policy.spec().match_constraints()),
                        std::move(its_bindings)});
  }
  return policies;
}

Result<> DispatchPolicies(const std::vector<BoundPolicy>& policies, const Change& change) {
  PolicyDispatch dispatch(change);
  for (const BoundPolicy& policy : policies) dispatch.Apply(policy);
  return dispatch.outcome();
}

}  // namespace skiff::apiserver
