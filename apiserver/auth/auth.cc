#include "apiserver/auth/auth.h"

#include "apiserver/auth/admission.h"
#include "apiserver/auth/reviews.h"

namespace skiff::apiserver {

std::shared_ptr<Authenticator> InstallAuth(Registry& registry, AuthOptions options) {
  const auto authorizer = std::make_shared<RbacAuthorizer>(registry);
  auto credentials = std::make_shared<Credentials>(registry, std::move(options));
  registry.SetAuthorizer(authorizer);
  registry.AddAdmission(EscalationCheck(authorizer));
  registry.AddAdmission(RoleAggregation());
  registry.AddAdmission(DefaultServiceAccounts());
  registry.AddHandler("serviceaccounts/token",
                      [credentials](Call& call, const Kind& /*kind*/) { return credentials->Issue(call); });
  InstallReviews(registry, authorizer, credentials);
  return credentials;
}

}  // namespace skiff::apiserver
