#include "net/tls/sha256.h"

#include <openssl/evp.h>

#include <new>

#include "base/error.h"
#include "net/tls/openssl.h"

namespace skiff::net {

Sha256Hasher::Sha256Hasher() : context_(nullptr, EVP_MD_CTX_free) {
  InitializeOpenSsl();
  context_.reset(EVP_MD_CTX_new());
  if (!context_ || EVP_DigestInit_ex(context_.get(), EVP_sha256(), nullptr) != 1) throw std::bad_alloc();
}

void Sha256Hasher::Add(std::string_view piece) {
  if (EVP_DigestUpdate(context_.get(), piece.data(), piece.size()) != 1) Fatal("cannot compute a digest");
}

std::string Sha256Hasher::Finish() {
  unsigned char digest[EVP_MAX_MD_SIZE];
  unsigned size = 0;
  if (EVP_DigestFinal_ex(context_.get(), digest, &size) != 1) Fatal("cannot compute a digest");
  return {digest, digest + size};
}

}  // namespace skiff::net
