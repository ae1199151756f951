#include "apiserver/auth/auth.h"

#include "apiserver/auth/reviews.h"

namespace skiff::apiserver {

std::shared_ptr<Authenticator> InstallAuth(Registry& registry, const std::shared_ptr<RbacAuthorizer>& authorizer,
                                           AuthOptions options) {
  auto credentials = std::make_shared<Credentials>(registry, std::move(options));
  registry.SetAuthorizer(authorizer);
  registry.AddHandler("serviceaccounts/token",
                      [credentials](Call& call, const Kind& /*kind*/) { return credentials->Issue(call); });
  InstallReviews(registry, authorizer, credentials);
  return credentials;
}

}  // namespace skiff::apiserver
