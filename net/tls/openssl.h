#pragma once

#include <openssl/types.h>

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "net/tls/peer_identity.h"

// What the users of OpenSSL in this folder share.
namespace skiff::net {

struct OpenSslFree {
  void operator()(X509* certificate) const;
  void operator()(EVP_PKEY* key) const;
  void operator()(BIO* bio) const;
  void operator()(SSL* session) const;
};

template <typename T>
using Owned = std::unique_ptr<T, OpenSslFree>;

// "what: <OpenSSL's reason>". Empties this thread's queue of OpenSSL errors.
Error OpenSslError(Reason reason, std::string_view what);

// Call before any other use of OpenSSL.
void InitializeOpenSsl();

// Frees `der`, which an i2d function made.
std::string TakeAsPem(std::string_view label, unsigned char* der, int size);

struct GeneratedKey {
  Owned<EVP_PKEY> key;
  std::string pem;
};
Result<GeneratedKey> GenerateKey();

PeerIdentity IdentityNamed(const X509_NAME* subject);
// Nothing without a common name.
std::optional<PeerIdentity> IdentityIn(const X509* certificate);

// At least one.
Result<std::vector<Owned<X509>>> ParseCertificates(std::string_view pem);
Result<Owned<EVP_PKEY>> ParsePrivateKey(std::string_view pem);

struct Issuer {
  Owned<X509> certificate;
  Owned<EVP_PKEY> key;
};
Result<Issuer> ParseIssuer(std::string_view certificate, std::string_view key);

// The steps of making a certificate. An extension's value is written as in openssl.cnf.
bool AddCertificateExtension(X509* certificate, X509* issuer, int kind, const std::string& value);
bool SetRandomSerial(X509* certificate);
Result<std::string> SignAsPem(X509* certificate, EVP_PKEY* key);

}  // namespace skiff::net
