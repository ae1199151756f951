#include "net/tls/certificates.h"

#include <openssl/x509.h>
#include <openssl/x509v3.h>

#include <algorithm>
#include <cctype>
#include <utility>

#include "base/text.h"
#include "net/address.h"
#include "net/tls/openssl.h"

namespace skiff::net {
namespace {

constexpr int kCertificateDays = 3650;
constexpr long kClockSkewSeconds = 3600;

struct CertificateProfile {
  std::string_view common_name;
  std::vector<std::string> organizations;
  std::vector<std::pair<int, std::string>> extensions;  // As openssl.cnf writes them.
};

CertificateProfile LeafProfile(std::string_view common_name, std::string purpose) {
  return {.common_name = common_name,
          .extensions = {{NID_basic_constraints, "critical,CA:FALSE"},
                         {NID_key_usage, "critical,digitalSignature"},
                         {NID_ext_key_usage, std::move(purpose)},
                         {NID_authority_key_identifier, "keyid"}}};
}

// Naming the string's type lifts OpenSSL's limit of 64 characters, which Kubernetes' user names can exceed.
bool AddSubjectEntry(X509* certificate, int kind, std::string_view value) {
  return X509_NAME_add_entry_by_NID(X509_get_subject_name(certificate), kind, V_ASN1_UTF8STRING,
                                    reinterpret_cast<const unsigned char*>(value.data()),
                                    static_cast<int>(value.size()), -1, 0) == 1;
}

// Without an issuer, the certificate is signed by its own key.
Result<KeyPair> SignNewKey(const CertificateProfile& profile, X509* issuer, EVP_PKEY* issuer_key) {
  if (profile.common_name.empty()) return Fail(Reason::kBadRequest, "a certificate needs a name");
  GeneratedKey generated = SKIFF_TRY(GenerateKey());
  const Owned<X509> owner(X509_new());
  X509* certificate = owner.get();
  if (issuer == nullptr) {
    issuer = certificate;
    issuer_key = generated.key.get();
  }
  bool ok = certificate != nullptr && X509_set_version(certificate, X509_VERSION_3) == 1 &&
            SetRandomSerial(certificate) && X509_set_pubkey(certificate, generated.key.get()) == 1 &&
            X509_time_adj_ex(X509_getm_notBefore(certificate), 0, -kClockSkewSeconds, nullptr) != nullptr &&
            X509_time_adj_ex(X509_getm_notAfter(certificate), kCertificateDays, 0, nullptr) != nullptr;
  for (const std::string& name : profile.organizations) {
    ok = ok && AddSubjectEntry(certificate, NID_organizationName, name);
  }
  ok = ok && AddSubjectEntry(certificate, NID_commonName, profile.common_name) &&
       X509_set_issuer_name(certificate, X509_get_subject_name(issuer)) == 1 &&
       AddCertificateExtension(certificate, issuer, NID_subject_key_identifier, "hash");
  for (const auto& [kind, value] : profile.extensions) {
    ok = ok && AddCertificateExtension(certificate, issuer, kind, value);
  }
  if (!ok) return OpenSslError(Reason::kInternalError, "cannot make a certificate");
  std::string pem = SKIFF_TRY(SignAsPem(certificate, issuer_key));
  return KeyPair{std::move(pem), std::move(generated.pem)};
}

Result<KeyPair> IssueLeaf(const KeyPair& authority, const CertificateProfile& profile) {
  const Issuer issuer = SKIFF_TRY(ParseIssuer(authority.certificate, authority.key));
  return SignNewKey(profile, issuer.certificate.get(), issuer.key.get());
}

bool IsHostName(std::string_view name) {
  return !name.empty() && std::all_of(name.begin(), name.end(), [](unsigned char c) {
    return std::isalnum(c) || c == '-' || c == '.' || c == '_' || c == '*';
  });
}

}  // namespace

Result<KeyPair> CreateAuthority(std::string_view name) {
  const CertificateProfile profile{.common_name = name,
                                   .extensions = {{NID_basic_constraints, "critical,CA:TRUE"},
                                                  {NID_key_usage, "critical,digitalSignature,keyCertSign,cRLSign"}}};
  return SignNewKey(profile, nullptr, nullptr);
}

Result<KeyPair> IssueServerCertificate(const KeyPair& authority, const std::vector<std::string>& names) {
  if (names.empty()) return Fail(Reason::kBadRequest, "a server certificate needs a name");
  std::string alternatives;
  for (const std::string& name : names) {
    const bool address = !PackIpAddress(name).empty();
    if (!address && !IsHostName(name)) {
      return Fail(Reason::kBadRequest, "\"{}\" is neither a host name nor an IP address", Printable(name));
    }
    alternatives += fmt::format("{}{}:{}", alternatives.empty() ? "" : ",", address ? "IP" : "DNS", name);
  }
  CertificateProfile profile = LeafProfile(names.front(), "serverAuth");
  profile.extensions.emplace_back(NID_subject_alt_name, std::move(alternatives));
  return IssueLeaf(authority, profile);
}

Result<KeyPair> IssueClientCertificate(const KeyPair& authority, std::string_view user,
                                       const std::vector<std::string>& groups) {
  CertificateProfile profile = LeafProfile(user, "clientAuth");
  profile.organizations = groups;
  return IssueLeaf(authority, profile);
}

std::optional<PeerIdentity> SubjectOf(std::string_view certificate) {
  const Result<std::vector<Owned<X509>>> chain = ParseCertificates(certificate);
  return chain.ok() ? IdentityIn(chain->front().get()) : std::nullopt;
}

}  // namespace skiff::net
