#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "apiserver/request/access.h"

namespace skiff {

// Adds administrators under names of their own, so that the controls can tell one program from another. They last as
// long as the process. Thread-safe.
class FurtherUsers : public apiserver::Authenticator {
 public:
  explicit FurtherUsers(std::shared_ptr<apiserver::Authenticator> others) : others_(std::move(others)) {}

  // A new token for this user.
  std::string Add(std::string name);

  Result<client::Identity> Authenticate(std::string_view authorization,
                                        const std::optional<net::PeerIdentity>& peer) override;

 private:
  const std::shared_ptr<apiserver::Authenticator> others_;
  std::mutex mutex_;
  std::vector<std::pair<std::string, std::string>> tokens_and_names_;
};

}  // namespace skiff
