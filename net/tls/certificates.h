#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "net/tls/peer_identity.h"

// A small certificate authority. Keys are ECDSA P-256, and certificates last ten years by the system's clock.
namespace skiff::net {

// Both in PEM.
struct KeyPair {
  std::string certificate;
  std::string key;
};

Result<KeyPair> CreateAuthority(std::string_view name);

// Each name is a host name or an IP address.
Result<KeyPair> IssueServerCertificate(const KeyPair& authority, const std::vector<std::string>& names);

// The user is the common name and the groups are organizations, as Kubernetes reads them.
Result<KeyPair> IssueClientCertificate(const KeyPair& authority, std::string_view user,
                                       const std::vector<std::string>& groups);

// Whom a certificate names, unverified. Nothing if it is not a certificate, or has no common name.
std::optional<PeerIdentity> SubjectOf(std::string_view certificate);

}  // namespace skiff::net
