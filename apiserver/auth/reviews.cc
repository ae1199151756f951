#include "apiserver/auth/reviews.h"

#include "api/codec.h"
#include "api/status.h"
#include "apiserver/request/identities.h"
#include "apiserver/validation/validation.h"
#include "proto/authorization/v1/authorization.pb.h"

namespace skiff::apiserver {
namespace {

// A review is a question whose status `answer(call, review)` fills in.
template <typename T, typename Answer>
void AddReview(Registry& registry, Answer answer) {
  registry.AddHandler(api::ResourceOf<T>().id.Qualified(),
                      [&registry, answer](Call& call, const Kind& kind) -> Result<client::Response> {
                        T review = api::Decode<T>(SKIFF_TRY(registry.DecodeBody(call, kind.resource.type)));
                        review.clear_status();
                        SKIFF_TRY(registry.store().CatchUp());
                        SKIFF_TRY(answer(call, review));
                        return client::Response{
                            .code = 201, .type = kind.resource.type, .object = Share(api::Encode(review))};
                      });
}

Result<> RefuseReviewFor(const api::Message& review, std::vector<Cause> causes) {
  if (causes.empty()) return {};
  return api::Invalid("authorization.k8s.io", api::TypeOf(review).kind, "", std::move(causes));
}

// An unknown operator may be a newer client's, and passes.
void ValidateReviewedSelector(const auto& selector, api::NameCheck key_check, api::NameCheck value_check,
                              const FieldPath& at) {
  if (selector.raw_selector().empty() && selector.requirements().empty())
    at("requirements").Required("unless rawSelector is specified");
  if (!selector.raw_selector().empty() && !selector.requirements().empty())
    at("rawSelector").Invalid(selector.raw_selector(), "may not be specified together with requirements");
  ForEachAt(selector.requirements(), at, "requirements", [&](const auto& requirement, const FieldPath& here) {
    const std::string& op = requirement.operator_();
    here("key").PresentAnd(requirement.key(), key_check);
    if ((op == "In" || op == "NotIn") && requirement.values().empty()) here("values").Required("for In and NotIn");
    if ((op == "Exists" || op == "DoesNotExist") && !requirement.values().empty())
      here("values").Forbidden("Exists and DoesNotExist take no values");
    ForEachAt(requirement.values(), here, "values",
              [&](const std::string& value, const FieldPath& place) { place.Satisfies(value, value_check); });
  });
}

std::vector<Cause> FaultsOfAccessReview(const auto& review) {
  std::vector<Cause> causes;
  const FieldPath root(causes);
  const auto& spec = review.spec();
  if (spec.has_resource_attributes() == spec.has_non_resource_attributes()) {
    root(spec.has_resource_attributes() ? "spec.nonResourceAttributes" : "spec.resourceAttributes")
        .Invalid("exactly one of nonResourceAttributes or resourceAttributes must be specified");
  }
  meta::v1::ObjectMeta metadata = review.metadata();
  metadata.clear_managed_fields();
  metadata.clear_namespace_();
  if (metadata.ByteSizeLong() > 0) root("metadata").Invalid("must be empty");
  const authorization::v1::ResourceAttributes& on = spec.resource_attributes();
  const api::NameCheck any = [](std::string_view /*text*/) { return std::string_view(); };
  if (on.has_field_selector())
    ValidateReviewedSelector(on.field_selector(), any, any, root("spec.resourceAttributes.fieldSelector"));
  if (on.has_label_selector()) {
    ValidateReviewedSelector(on.label_selector(), api::CheckQualifiedName, api::CheckLabelValue,
                             root("spec.resourceAttributes.labelSelector"));
  }
  return causes;
}

Result<> AnswerAccessReview(RbacAuthorizer& authorizer, const client::Identity& user, auto& review) {
  SKIFF_TRY(RefuseReviewFor(review, FaultsOfAccessReview(review)));
  const auto& spec = review.spec();
  const authorization::v1::ResourceAttributes& on = spec.resource_attributes();
  const AuthorizerAttributes attributes =
      spec.has_resource_attributes()
          ? AuthorizerAttributes{on.verb(), on.group(), on.resource(), on.subresource(), on.namespace_(), on.name()}
          : AuthorizerAttributes{.verb = spec.non_resource_attributes().verb(),
                                 .path = spec.non_resource_attributes().path()};
  const std::shared_ptr<const RbacPolicy> policy = authorizer.policy();
  const RbacPolicy::Grant* grant = policy->Allowing(user, attributes);
  review.mutable_status()->set_allowed(grant != nullptr || IsAdministrator(user));
  if (grant != nullptr) review.mutable_status()->set_reason("RBAC: allowed by " + grant->source);
  return {};
}

Result<> AnswerSubjectReview(RbacAuthorizer& authorizer, auto& review) {
  const authorization::v1::SubjectAccessReviewSpec& spec = review.spec();
  if (spec.user().empty() && spec.groups().empty())
    return RefuseReviewFor(review, {InvalidCause("spec.user", "", "at least one of user or group must be specified")});
  return AnswerAccessReview(authorizer, {spec.user(), {spec.groups().begin(), spec.groups().end()}}, review);
}

Result<> AnswerRulesReview(RbacAuthorizer& authorizer, const client::Identity& user,
                           authorization::v1::SelfSubjectRulesReview& review) {
  if (review.spec().namespace_().empty()) return Fail(Reason::kBadRequest, "no namespace on request");
  const std::shared_ptr<const RbacPolicy> policy = authorizer.policy();
  for (const RbacPolicy::Grant* grant : policy->GrantsOf(user, review.spec().namespace_())) {
    for (const rbac::v1::PolicyRule& rule : *grant->rules) {
      if (!rule.resources().empty()) {
        authorization::v1::ResourceRule& shown = *review.mutable_status()->add_resource_rules();
        *shown.mutable_verbs() = rule.verbs();
        *shown.mutable_api_groups() = rule.api_groups();
        *shown.mutable_resources() = rule.resources();
        *shown.mutable_resource_names() = rule.resource_names();
      } else {
        authorization::v1::NonResourceRule& shown = *review.mutable_status()->add_non_resource_rules();
        *shown.mutable_verbs() = rule.verbs();
        *shown.mutable_non_resource_urls() = rule.non_resource_urls();
      }
    }
  }
  return {};
}

void DescribeReviewedUser(const client::Identity& user, authentication::v1::UserInfo& info) {
  info.set_username(WellFormed(user.name));
  info.set_uid(WellFormed(user.uid));
  for (const std::string& group : user.groups) info.add_groups(WellFormed(group));
  for (const auto& [key, value] : user.extra) (*info.mutable_extra())[WellFormed(key)].add_items(WellFormed(value));
}

Result<> AnswerTokenReview(const Credentials& credentials, authentication::v1::TokenReview& review) {
  const authentication::v1::TokenReviewSpec& spec = review.spec();
  if (spec.token().empty()) return Fail(Reason::kBadRequest, "token is required for TokenReview in authentication");
  const Result<Credentials::Bearer> bearer =
      credentials.Review(spec.token(), {spec.audiences().begin(), spec.audiences().end()});
  authentication::v1::TokenReviewStatus& status = *review.mutable_status();
  status.set_authenticated(bearer.ok());
  if (!bearer.ok()) {
    status.set_error(bearer.error().message);
    return {};
  }
  DescribeReviewedUser(bearer->user, *status.mutable_user());
  status.mutable_audiences()->Assign(bearer->audiences.begin(), bearer->audiences.end());
  return {};
}

}  // namespace

void InstallReviews(Registry& registry, const std::shared_ptr<RbacAuthorizer>& authorizer,
                    const std::shared_ptr<Credentials>& credentials) {
  AddReview<authorization::v1::SelfSubjectAccessReview>(
      registry, [authorizer](Call& call, auto& review) { return AnswerAccessReview(*authorizer, call.user, review); });
  AddReview<authorization::v1::SubjectAccessReview>(
      registry, [authorizer](Call& /*call*/, auto& review) { return AnswerSubjectReview(*authorizer, review); });
  AddReview<authorization::v1::LocalSubjectAccessReview>(registry, [authorizer](Call& call, auto& review) -> Result<> {
    if (review.spec().resource_attributes().namespace_() != call.request.namespace_name) {
      return RefuseReviewFor(review,
                             {InvalidCause("spec.resourceAttributes.namespace", "", "must match metadata.namespace")});
    }
    review.mutable_metadata()->set_namespace_(call.request.namespace_name);
    return AnswerSubjectReview(*authorizer, review);
  });
  AddReview<authorization::v1::SelfSubjectRulesReview>(
      registry, [authorizer](Call& call, auto& review) { return AnswerRulesReview(*authorizer, call.user, review); });
  AddReview<authentication::v1::SelfSubjectReview>(registry, [](Call& call, auto& review) -> Result<> {
    DescribeReviewedUser(call.user, *review.mutable_status()->mutable_user_info());
    return {};
  });
  AddReview<authentication::v1::TokenReview>(
      registry, [credentials](Call& /*call*/, auto& review) { return AnswerTokenReview(*credentials, review); });
}

}  // namespace skiff::apiserver
