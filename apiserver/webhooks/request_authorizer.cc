#include "apiserver/webhooks/request_authorizer.h"

#include "api/codec.h"
#include "api/object.h"
#include "apiserver/request/identities.h"
#include "proto/authorization/v1/authorization.pb.h"

namespace skiff::apiserver {
namespace {

// As in Kubernetes, it does not count as authenticated.
client::Identity AccountOfCheck(const cel::AccessCheck& check) {
  const ServiceAccountName account{check.service_account_namespace, check.service_account_name};
  client::Identity identity{account.User(), account.Groups()};
  std::erase(identity.groups, kAuthenticatedGroup);
  return identity;
}

authorization::v1::SubjectAccessReview AccessReviewOf(const client::Identity& user, const cel::AccessCheck& check) {
  authorization::v1::SubjectAccessReview review;
  authorization::v1::SubjectAccessReviewSpec& spec = *review.mutable_spec();
  spec.set_user(WellFormed(user.name));
  for (const std::string& group : user.groups) spec.add_groups(WellFormed(group));
  if (!check.path.empty()) {
    spec.mutable_non_resource_attributes()->set_verb(WellFormed(check.verb));
    spec.mutable_non_resource_attributes()->set_path(check.path);
    return review;
  }
  authorization::v1::ResourceAttributes& attributes = *spec.mutable_resource_attributes();
  attributes.set_verb(WellFormed(check.verb));
  attributes.set_group(check.group);
  attributes.set_resource(check.resource);
  attributes.set_subresource(check.subresource);
  attributes.set_namespace_(check.namespace_name);
  attributes.set_name(check.name);
  return review;
}

}  // namespace

cel::Value RequestAuthorizer::Variable() const {
  return cel::AuthorizerValue(
      {.group = change_.resource.id.group,
       .resource = change_.resource.id.name,
       .subresource = change_.call.request.subresource,
       .namespace_name = change_.call.request.namespace_name,
       .name = api::MetadataOf(change_.object != nullptr ? *change_.object : *change_.old).name()});
}

cel::AccessDecision RequestAuthorizer::Authorize(const cel::AccessCheck& check) {
  using authorization::v1::SubjectAccessReview;
  const client::Identity user = check.service_account_name.empty() ? change_.call.user : AccountOfCheck(check);
  Call call{ApiServerIdentity(),
            {.verb = client::Verb::kCreate, .resource = api::ResourceOf<SubjectAccessReview>().id}};
  call.request.body = api::Encode(AccessReviewOf(user, check));
  const Result<client::Response> response = change_.registry.Perform(call);
  if (!response.ok()) return {.error = response.error().message};
  const auto answered = api::Decode<SubjectAccessReview>(*response->object);
  return {answered.status().allowed(), answered.status().reason()};
}

}  // namespace skiff::apiserver
