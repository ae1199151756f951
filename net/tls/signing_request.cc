#include "net/tls/signing_request.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include <memory>

#include "net/tls/openssl.h"

namespace skiff::net {
namespace {

using OwnedRequest = std::unique_ptr<X509_REQ, decltype(&X509_REQ_free)>;
using OwnedNames = std::unique_ptr<GENERAL_NAMES, decltype(&GENERAL_NAMES_free)>;

struct PemBlock {
  std::string label;
  bool has_headers = false;
  std::string der;
};

// Those before the first that is malformed.
std::vector<PemBlock> PemBlocks(std::string_view pem) {
  InitializeOpenSsl();
  std::vector<PemBlock> blocks;
  const Owned<BIO> source(BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())));
  char* label = nullptr;
  char* headers = nullptr;
  unsigned char* der = nullptr;
  long size = 0;
  while (source && PEM_read_bio(source.get(), &label, &headers, &der, &size) == 1) {
    blocks.push_back({label, *headers != '\0', std::string(reinterpret_cast<const char*>(der), size)});
    OPENSSL_free(label);
    OPENSSL_free(headers);
    OPENSSL_free(der);
  }
  ERR_clear_error();
  return blocks;
}

Result<OwnedRequest> ReadVerifiedRequest(std::string_view pem) {
  const std::vector<PemBlock> blocks = PemBlocks(pem);
  if (blocks.empty() || blocks.front().label != "CERTIFICATE REQUEST")
    return Fail(Reason::kBadRequest, "PEM block type must be CERTIFICATE REQUEST");
  const std::string& der = blocks.front().der;
  const auto* bytes = reinterpret_cast<const unsigned char*>(der.data());
  OwnedRequest request(d2i_X509_REQ(nullptr, &bytes, static_cast<long>(der.size())), X509_REQ_free);
  if (!request) return OpenSslError(Reason::kBadRequest, "the certificate request is malformed");
  EVP_PKEY* key = X509_REQ_get0_pubkey(request.get());
  if (key == nullptr || X509_REQ_verify(request.get(), key) != 1)
    return OpenSslError(Reason::kBadRequest, "the certificate request is not signed by its own key");
  return request;
}

// Only the four kinds that Kubernetes passes on.
OwnedNames AlternativeNamesIn(X509_REQ* request) {
  STACK_OF(X509_EXTENSION)* extensions = X509_REQ_get_extensions(request);
  OwnedNames names(static_cast<GENERAL_NAMES*>(X509V3_get_d2i(extensions, NID_subject_alt_name, nullptr, nullptr)),
                   GENERAL_NAMES_free);
  sk_X509_EXTENSION_pop_free(extensions, X509_EXTENSION_free);
  ERR_clear_error();
  for (int i = sk_GENERAL_NAME_num(names.get()) - 1; i >= 0; --i) {
    const int kind = sk_GENERAL_NAME_value(names.get(), i)->type;
    if (kind != GEN_DNS && kind != GEN_IPADD && kind != GEN_EMAIL && kind != GEN_URI)
      GENERAL_NAME_free(sk_GENERAL_NAME_delete(names.get(), i));
  }
  return names;
}

// It starts a little early, for clocks that disagree. As on Kubernetes, only a long life is shortened by as much.
bool SetValidity(X509* certificate, const X509* issuer, std::chrono::seconds lifetime) {
  constexpr std::chrono::seconds kBackdate = std::chrono::minutes(5);
  if (lifetime >= std::chrono::hours(8)) lifetime -= kBackdate;
  if (X509_gmtime_adj(X509_getm_notBefore(certificate), -kBackdate.count()) == nullptr ||
      X509_gmtime_adj(X509_getm_notAfter(certificate), lifetime.count()) == nullptr) {
    return false;
  }
  const ASN1_TIME* last = X509_get0_notAfter(issuer);
  return ASN1_TIME_compare(X509_get0_notAfter(certificate), last) <= 0 || X509_set1_notAfter(certificate, last) == 1;
}

bool AddUsages(X509* certificate, X509* issuer, const CertificateTerms& terms) {
  std::string usages;
  if (terms.digital_signature) usages += ",digitalSignature";
  if (terms.key_encipherment) usages += ",keyEncipherment";
  return (usages.empty() || AddCertificateExtension(certificate, issuer, NID_key_usage, "critical" + usages)) &&
         AddCertificateExtension(certificate, issuer, NID_ext_key_usage, terms.serves ? "serverAuth" : "clientAuth") &&
         AddCertificateExtension(certificate, issuer, NID_basic_constraints, "critical,CA:FALSE");
}

}  // namespace

Result<SigningRequest> ParseSigningRequest(std::string_view pem) {
  const OwnedRequest request = SKIFF_TRY(ReadVerifiedRequest(pem));
  SigningRequest parsed{IdentityNamed(X509_REQ_get_subject_name(request.get()))};
  const OwnedNames names = AlternativeNamesIn(request.get());
  for (int i = 0; i < sk_GENERAL_NAME_num(names.get()); ++i) {
    const int kind = sk_GENERAL_NAME_value(names.get(), i)->type;
    (kind == GEN_DNS || kind == GEN_IPADD ? parsed.names_hosts : parsed.names_others) = true;
  }
  return parsed;
}

Result<std::string> SignRequest(const KeyPair& authority, std::string_view request, const CertificateTerms& terms) {
  const OwnedRequest asked = SKIFF_TRY(ReadVerifiedRequest(request));
  const Issuer issuer = SKIFF_TRY(ParseIssuer(authority.certificate, authority.key));
  X509* const signer = issuer.certificate.get();
  const OwnedNames names = AlternativeNamesIn(asked.get());
  const Owned<X509> owner(X509_new());
  X509* const certificate = owner.get();
  const bool filled = certificate != nullptr && X509_set_version(certificate, X509_VERSION_3) == 1 &&
                      SetRandomSerial(certificate) &&
                      X509_set_pubkey(certificate, X509_REQ_get0_pubkey(asked.get())) == 1 &&
                      X509_set_subject_name(certificate, X509_REQ_get_subject_name(asked.get())) == 1 &&
                      X509_set_issuer_name(certificate, X509_get_subject_name(signer)) == 1 &&
                      SetValidity(certificate, signer, terms.lifetime) && AddUsages(certificate, signer, terms) &&
                      (X509_get0_subject_key_id(signer) == nullptr ||
                       AddCertificateExtension(certificate, signer, NID_authority_key_identifier, "keyid")) &&
                      (sk_GENERAL_NAME_num(names.get()) <= 0 ||
                       X509_add1_ext_i2d(certificate, NID_subject_alt_name, names.get(), 0, X509V3_ADD_DEFAULT) == 1);
  if (!filled) return OpenSslError(Reason::kInternalError, "cannot make a certificate");
  return SignAsPem(certificate, issuer.key.get());
}

Result<> CheckCertificateChain(std::string_view pem) {
  const std::vector<PemBlock> blocks = PemBlocks(pem);
  if (blocks.empty()) return Fail(Reason::kBadRequest, "must contain at least one CERTIFICATE PEM block");
  for (const PemBlock& block : blocks) {
    if (block.label != "CERTIFICATE")
      return Fail(Reason::kBadRequest, "only CERTIFICATE PEM blocks are allowed, found {:?}", block.label);
    if (block.has_headers) return Fail(Reason::kBadRequest, "no PEM block headers are permitted");
  }
  SKIFF_TRY(ParseCertificates(pem));
  return {};
}

}  // namespace skiff::net
