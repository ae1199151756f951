#pragma once

#include <optional>
#include <string_view>

#include "base/result.h"
#include "client/request.h"
#include "net/http/message.h"

namespace skiff::apiserver {

inline constexpr std::string_view kAdministrators = "system:masters";

class Authenticator {
 public:
  virtual ~Authenticator() = default;

  // `authorization` is the header of that name. kUnauthorized unless it or the certificate names someone.
  virtual Result<client::Identity> Authenticate(std::string_view authorization,
                                                const std::optional<net::PeerIdentity>& peer) = 0;
};

// What someone wants to do, in RBAC's terms: to a resource, or else to a path.
struct AuthorizerAttributes {
  std::string_view verb;
  std::string_view group;
  std::string_view resource;
  std::string_view subresource;
  std::string_view namespace_name;
  std::string_view name;
  std::string_view path;
};

class Authorizer {
 public:
  virtual ~Authorizer() = default;

  // kForbidden, in Kubernetes' words, unless the user may.
  virtual Result<> Authorize(const client::Identity& user, const AuthorizerAttributes& attributes) = 0;
  // The identity that `user` takes on, with its implied groups, if `user` may.
  virtual Result<client::Identity> Impersonate(const client::Identity& user, const client::Identity& wanted) = 0;
};

}  // namespace skiff::apiserver
