#include "net/tls/crypto.h"

#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <sys/random.h>

#include "base/error.h"
#include "base/text.h"
#include "net/tls/openssl.h"

namespace skiff::net {
namespace {

std::string DigestWith(const EVP_MD* algorithm, std::string_view bytes) {
  InitializeOpenSsl();
  unsigned char digest[EVP_MAX_MD_SIZE];
  unsigned size = 0;
  if (EVP_Digest(bytes.data(), bytes.size(), digest, &size, algorithm, nullptr) != 1) Fatal("cannot compute a digest");
  return {digest, digest + size};
}

}  // namespace

std::string SecretToken() {
  char bytes[32];
  if (getentropy(bytes, sizeof bytes) != 0) Fatal(SystemError("getentropy").message);
  return EncodeHex({bytes, sizeof bytes});
}

bool EqualInConstantTime(std::string_view a, std::string_view b) {
  return a.size() == b.size() && CRYPTO_memcmp(a.data(), b.data(), a.size()) == 0;
}

std::string Sha256(std::string_view bytes) { return DigestWith(EVP_sha256(), bytes); }

std::string Sha1(std::string_view bytes) { return DigestWith(EVP_sha1(), bytes); }

std::string HmacSha256(std::string_view key, std::string_view bytes) {
  InitializeOpenSsl();
  unsigned char digest[EVP_MAX_MD_SIZE];
  unsigned size = 0;
  if (HMAC(EVP_sha256(), key.empty() ? "" : key.data(), static_cast<int>(key.size()),
           reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), digest, &size) == nullptr) {
    Fatal("cannot compute an HMAC");
  }
  return {digest, digest + size};
}

}  // namespace skiff::net
