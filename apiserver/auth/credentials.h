#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "apiserver/auth/auth.h"

namespace skiff::apiserver {

// Knows clients by certificate, by the administrator's token, and by the service-account tokens that it issues.
class Credentials final : public Authenticator {
 public:
  struct Bearer {
    client::Identity user;
    std::vector<std::string> audiences;  // Those asked for that the token is meant for.
  };

  Credentials(Registry& registry, AuthOptions options) : registry_(registry), options_(std::move(options)) {}

  Result<client::Identity> Authenticate(std::string_view authorization,
                                        const std::optional<net::PeerIdentity>& peer) override;

  // kUnauthorized, saying why, unless the token is good for one of the audiences. None means this server.
  Result<Bearer> Review(std::string_view token, std::vector<std::string> audiences) const;

  // Serves serviceaccounts/token.
  Result<client::Response> Issue(Call& call) const;

 private:
  Registry& registry_;
  const AuthOptions options_;
};

}  // namespace skiff::apiserver
