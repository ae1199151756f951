#pragma once

#include <filesystem>
#include <string>

#include "base/clock.h"
#include "base/random.h"
#include "net/tls/certificates.h"
#include "storage/store.h"

namespace skiff {

// What a cluster proves itself with, and knows its administrator by.
struct Credentials {
  net::KeyPair authority;
  std::string token;
  std::string signing_key;  // For service accounts' tokens.
  // Vouches for this server to extension servers. It is apart from `authority`, which signs what users request.
  net::KeyPair front_proxy_authority;
};

// From the data folder, where whatever is missing is made and saved.
Result<Credentials> LoadCredentials(const std::filesystem::path& folder);

// For servers that share a store. The first offers its own, as the Secret kube-system/skiff-credentials; every
// later one adopts those, and saves them in its folder.
Result<Credentials> ShareCredentials(const Credentials& own, const std::filesystem::path& folder, storage::Store& store,
                                     const Clock& clock, Random& random);

}  // namespace skiff
