#include "apiserver/policies/policy_dispatcher.h"

#include <map>
#include <utility>

#include "api/codec.h"
#include "api/status.h"
#include "apiserver/policies/params.h"
#include "apiserver/policies/validator.h"
#include "apiserver/registry/keys.h"
#include "apiserver/webhooks/match_index.h"
#include "apiserver/webhooks/rules.h"
#include "base/log.h"
#include "proto/core/v1/namespace.pb.h"

namespace skiff::apiserver {
namespace {

// One change on its way past the policies. Each form of it is computed once, when a policy first needs it.
class PolicyDispatch {
 public:
  explicit PolicyDispatch(const Change& change) : change_(change) {}

  void Apply(const BoundPolicy& policy, const TermIndex<BoundPolicy::Binding>& bindings) {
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
    for (const BoundPolicy::Binding* candidate : MayMatch(bindings, change_)) {
      const BoundPolicy::Binding& binding = *candidate;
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

void UpdateStoredPolicy(TermIndex<BoundPolicy>& policies, const std::string& name, const storage::RecordPtr& now) {
  if (!now) return policies.Erase(name);
  const auto policy = api::Decode<admissionregistration::v1::ValidatingAdmissionPolicy>(now->value);
  const ResourceMatcher constraints(policy.spec().match_constraints());
  policies.Set(name, constraints.RequiredTerms(),
               {name, CompilePolicy(policy.spec(), cel::Compiling::kToRun), constraints});
}

}  // namespace

void StoredPolicies::Update(std::span<const storage::Event> changes) {
  using StoredBinding = admissionregistration::v1::ValidatingAdmissionPolicyBinding;
  for (const storage::Event& change : changes) {
    const std::string name(Cut(change.key(), '/').second);
    if (CollectionOf(change.key()) != api::ResourceOf<StoredBinding>().stored_as) {
      UpdateStoredPolicy(policies, name, change.after);
      continue;
    }
    if (change.before) {
      bindings.Update(api::Decode<StoredBinding>(change.before->value).spec().policy_name(),
                      [&](auto& of_policy) { of_policy.Erase(name); });
    }
    if (!change.after) continue;
    const auto binding = api::Decode<StoredBinding>(change.after->value);
    const ResourceMatcher resources(binding.spec().match_resources());
    bindings.Update(binding.spec().policy_name(), [&](auto& of_policy) {
      of_policy.Set(name, resources.RequiredTerms(), {name, binding.spec(), resources});
    });
  }
}

Result<> DispatchPolicies(const StoredPolicies& stored, const Change& change) {
  PolicyDispatch dispatch(change);
  for (const BoundPolicy* policy : MayMatch(stored.policies, change)) {
    if (const auto* bindings = stored.bindings.Find(policy->name)) dispatch.Apply(*policy, *bindings);
  }
  return dispatch.outcome();
}

}  // namespace skiff::apiserver
