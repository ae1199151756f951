#pragma once

#include <openssl/x509v3.h>

#include <string>
#include <utility>
#include <vector>

#include "net/tls/certificates.h"
#include "net/tls/openssl.h"

namespace skiff::e2e {

// A request in the place of the certificate, and its new key. Extensions are written as in openssl.cnf.
inline net::KeyPair NewSigningRequest(const std::string& user, const std::string& group,
                                      const std::vector<std::pair<int, std::string>>& extensions = {}) {
  const net::GeneratedKey key = net::GenerateKey().value();
  X509_REQ* request = X509_REQ_new();
  for (const auto& [kind, value] : {std::pair(NID_organizationName, group), {NID_commonName, user}}) {
    X509_NAME_add_entry_by_NID(X509_REQ_get_subject_name(request), kind, MBSTRING_UTF8,
                               reinterpret_cast<const unsigned char*>(value.c_str()), -1, -1, 0);
  }
  STACK_OF(X509_EXTENSION)* asked = sk_X509_EXTENSION_new_null();
  for (const auto& [kind, value] : extensions)
    sk_X509_EXTENSION_push(asked, X509V3_EXT_conf_nid(nullptr, nullptr, kind, value.c_str()));
  X509_REQ_add_extensions(request, asked);
  sk_X509_EXTENSION_pop_free(asked, X509_EXTENSION_free);
  X509_REQ_set_pubkey(request, key.key.get());
  X509_REQ_sign(request, key.key.get(), EVP_sha256());
  unsigned char* der = nullptr;
  const int size = i2d_X509_REQ(request, &der);
  X509_REQ_free(request);
  return {net::TakeAsPem("CERTIFICATE REQUEST", der, size), key.pem};
}

}  // namespace skiff::e2e
