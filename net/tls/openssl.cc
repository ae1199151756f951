#include "net/tls/openssl.h"

#include <openssl/bn.h>
#include <openssl/ec.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <optional>
#include <utility>

#include "base/text.h"

namespace skiff::net {
namespace {

constexpr std::string_view kEcKeyLabel = "EC PRIVATE KEY";

// The content of each block with this label.
std::vector<std::string> DecodePem(std::string_view label, std::string_view pem) {
  const std::string opening = fmt::format("-----BEGIN {}-----", label);
  std::vector<std::string> blocks;
  for (size_t at = pem.find(opening); at != std::string_view::npos; at = pem.find(opening)) {
    pem.remove_prefix(at + opening.size());
    std::string text(Cut(pem, '-').first);
    std::erase_if(text, [](char c) { return c == ' ' || c == '\t'; });
    blocks.push_back(DecodeBase64(text).value_or(""));
  }
  return blocks;
}

std::vector<std::string> SubjectEntries(const X509_NAME* subject, int kind) {
  std::vector<std::string> values;
  for (int at = -1; (at = X509_NAME_get_index_by_NID(subject, kind, at)) >= 0;) {
    unsigned char* text = nullptr;
    const int size = ASN1_STRING_to_UTF8(&text, X509_NAME_ENTRY_get_data(X509_NAME_get_entry(subject, at)));
    if (size >= 0) values.emplace_back(reinterpret_cast<const char*>(text), size);
    OPENSSL_free(text);
  }
  return values;
}

// OpenSSL 3 would have keys go through its general encoders and decoders, which take up to a millisecond a call.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

// Takes over `ec_key`, which may be null.
Owned<EVP_PKEY> WrapEcKey(EC_KEY* ec_key) {
  Owned<EVP_PKEY> key(EVP_PKEY_new());
  if (ec_key == nullptr || key == nullptr || EVP_PKEY_set1_EC_KEY(key.get(), ec_key) != 1) key = nullptr;
  EC_KEY_free(ec_key);
  return key;
}

Owned<EVP_PKEY> ParseEcKey(std::string_view der) {
  const auto* bytes = reinterpret_cast<const unsigned char*>(der.data());
  return WrapEcKey(d2i_ECPrivateKey(nullptr, &bytes, static_cast<long>(der.size())));
}

GeneratedKey GenerateEcKey() {
  EC_KEY* ec_key = EC_KEY_new_by_curve_name(NID_X9_62_prime256v1);
  unsigned char* der = nullptr;
  const int size = ec_key != nullptr && EC_KEY_generate_key(ec_key) == 1 ? i2d_ECPrivateKey(ec_key, &der) : 0;
  Owned<EVP_PKEY> key = WrapEcKey(ec_key);
  if (size <= 0) return {};
  return {std::move(key), TakeAsPem(kEcKeyLabel, der, size)};
}

#pragma GCC diagnostic pop

}  // namespace

void OpenSslFree::operator()(X509* certificate) const { X509_free(certificate); }
void OpenSslFree::operator()(EVP_PKEY* key) const { EVP_PKEY_free(key); }
void OpenSslFree::operator()(BIO* bio) const { BIO_free(bio); }
void OpenSslFree::operator()(SSL* session) const { SSL_free(session); }

Error OpenSslError(Reason reason, std::string_view what) {
  const char* why = ERR_reason_error_string(ERR_peek_error());
  ERR_clear_error();
  return why == nullptr ? Fail(reason, "{}", what) : Fail(reason, "{}: {}", what, why);
}

// The system's openssl.cnf was written for the system's OpenSSL, not for the one linked here.
void InitializeOpenSsl() { OPENSSL_init_crypto(OPENSSL_INIT_NO_LOAD_CONFIG | OPENSSL_INIT_NO_ATEXIT, nullptr); }

std::string TakeAsPem(std::string_view label, unsigned char* der, int size) {
  constexpr size_t kBytesPerLine = 48;
  const std::string_view bytes(reinterpret_cast<const char*>(der), size);
  std::string pem = fmt::format("-----BEGIN {}-----\n", label);
  for (size_t at = 0; at < bytes.size(); at += kBytesPerLine)
    pem += EncodeBase64(bytes.substr(at, kBytesPerLine)) + "\n";
  OPENSSL_clear_free(der, size);
  return pem + fmt::format("-----END {}-----\n", label);
}

Result<GeneratedKey> GenerateKey() {
  InitializeOpenSsl();
  GeneratedKey generated = GenerateEcKey();
  if (generated.key == nullptr) return OpenSslError(Reason::kInternalError, "cannot make a key");
  return generated;
}

Result<std::vector<Owned<X509>>> ParseCertificates(std::string_view pem) {
  InitializeOpenSsl();
  std::vector<Owned<X509>> certificates;
  for (const std::string& der : DecodePem("CERTIFICATE", pem)) {
    const auto* bytes = reinterpret_cast<const unsigned char*>(der.data());
    if (!certificates.emplace_back(d2i_X509(nullptr, &bytes, static_cast<long>(der.size())))) {
      return OpenSslError(Reason::kBadRequest, fmt::format("certificate {} is not valid", certificates.size()));
    }
  }
  if (certificates.empty()) return Fail(Reason::kBadRequest, "no PEM certificate was found");
  return certificates;
}

PeerIdentity IdentityNamed(const X509_NAME* subject) {
  const std::vector<std::string> names = SubjectEntries(subject, NID_commonName);
  return {names.empty() ? "" : names.back(), SubjectEntries(subject, NID_organizationName)};
}

std::optional<PeerIdentity> IdentityIn(const X509* certificate) {
  PeerIdentity identity = IdentityNamed(X509_get_subject_name(certificate));
  if (identity.common_name.empty()) return std::nullopt;
  return identity;
}

Result<Owned<EVP_PKEY>> ParsePrivateKey(std::string_view pem) {
  if (const std::vector<std::string> blocks = DecodePem(kEcKeyLabel, pem); !blocks.empty()) {
    if (Owned<EVP_PKEY> key = ParseEcKey(blocks.front())) return key;
  }
  const Owned<BIO> source(BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())));
  pem_password_cb* const no_password = [](char*, int, int, void*) { return -1; };
  Owned<EVP_PKEY> key(source ? PEM_read_bio_PrivateKey(source.get(), nullptr, no_password, nullptr) : nullptr);
  if (key == nullptr) return OpenSslError(Reason::kBadRequest, "no unencrypted PEM private key was found");
  return key;
}

Result<Issuer> ParseIssuer(std::string_view certificate, std::string_view key) {
  std::vector<Owned<X509>> chain = SKIFF_TRY(ParseCertificates(certificate));
  Owned<EVP_PKEY> private_key = SKIFF_TRY(ParsePrivateKey(key));
  if (X509_check_private_key(chain.front().get(), private_key.get()) != 1) {
    return OpenSslError(Reason::kBadRequest, "the authority's key does not belong to its certificate");
  }
  return Issuer{std::move(chain.front()), std::move(private_key)};
}

bool AddCertificateExtension(X509* certificate, X509* issuer, int kind, const std::string& value) {
  X509V3_CTX context{};
  X509V3_set_ctx(&context, issuer, certificate, nullptr, nullptr, 0);
  X509_EXTENSION* extension = X509V3_EXT_conf_nid(nullptr, &context, kind, value.c_str());
  const bool added = extension != nullptr && X509_add_ext(certificate, extension, -1) == 1;
  X509_EXTENSION_free(extension);
  return added;
}

bool SetRandomSerial(X509* certificate) {
  BIGNUM* serial = BN_new();
  const bool set = serial != nullptr && BN_rand(serial, 127, BN_RAND_TOP_ONE, BN_RAND_BOTTOM_ANY) == 1 &&
                   BN_to_ASN1_INTEGER(serial, X509_get_serialNumber(certificate)) != nullptr;
  BN_free(serial);
  return set;
}

Result<std::string> SignAsPem(X509* certificate, EVP_PKEY* key) {
  unsigned char* der = nullptr;
  const int size = X509_sign(certificate, key, EVP_sha256()) > 0 ? i2d_X509(certificate, &der) : 0;
  if (size <= 0) return OpenSslError(Reason::kInternalError, "cannot sign a certificate");
  return TakeAsPem("CERTIFICATE", der, size);
}

}  // namespace skiff::net
