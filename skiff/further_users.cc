#include "skiff/further_users.h"

#include "apiserver/request/identities.h"
#include "net/tls/crypto.h"

namespace skiff {

std::string FurtherUsers::Add(std::string name) {
  const std::lock_guard lock(mutex_);
  return tokens_and_names_.emplace_back(net::SecretToken(), std::move(name)).first;
}

Result<client::Identity> FurtherUsers::Authenticate(std::string_view authorization,
                                                    const std::optional<net::PeerIdentity>& peer) {
  Result<client::Identity> other = others_->Authenticate(authorization, peer);
  if (!other.Is(Reason::kUnauthorized)) return other;
  const auto [scheme, offered] = Cut(Trim(authorization), ' ');
  if (!EqualIgnoringCase(scheme, "Bearer")) return other;
  const std::lock_guard lock(mutex_);
  for (const auto& [token, name] : tokens_and_names_) {
    if (!net::EqualInConstantTime(offered, token)) continue;
    return client::Identity{name,
                            {std::string(apiserver::kAdministrators), std::string(apiserver::kAuthenticatedGroup)}};
  }
  return other;
}

}  // namespace skiff
