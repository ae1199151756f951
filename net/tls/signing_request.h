#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "net/tls/certificates.h"

// Certificates for keys that others hold (PKCS #10). All text is PEM.
namespace skiff::net {

struct SigningRequest {
  PeerIdentity subject;       // Whom the certificate would authenticate. The common name may be empty.
  bool names_hosts = false;   // Its alternative names include a DNS name or an IP address.
  bool names_others = false;  // They include an e-mail address or a URI.
};

// The first block must be a request, and signed by its own key.
Result<SigningRequest> ParseSigningRequest(std::string_view pem);

struct CertificateTerms {
  std::chrono::seconds lifetime{};  // By the system's clock, and no longer than the authority's.
  bool digital_signature = false;
  bool key_encipherment = false;
  bool serves = false;  // It is for a server; otherwise for a client.
};

// The certificate takes the request's key, subject and alternative names, and nothing else that it asks for.
Result<std::string> SignRequest(const KeyPair& authority, std::string_view request, const CertificateTerms& terms);

// That the text has a certificate, and no other kind of block.
Result<> CheckCertificateChain(std::string_view pem);

}  // namespace skiff::net
