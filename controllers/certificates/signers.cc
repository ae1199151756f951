#include "controllers/certificates/signers.h"

#include <algorithm>

#include "api/signers.h"
#include "base/text.h"

namespace skiff::controllers {
namespace {

Result<> CheckKubeletRequest(const net::SigningRequest& request, const net::CertificateTerms& terms) {
  const auto refuse = [](std::string_view why) { return Fail(Reason::kInvalid, "{}", why); };
  if (request.subject.organizations != std::vector<std::string>{"system:nodes"})
    return refuse("subject organization is not system:nodes");
  if (!request.subject.common_name.starts_with("system:node:"))
    return refuse("subject common name does not begin with system:node:");
  if (request.names_others) return refuse("email and URI subjectAltNames are not allowed");
  if (terms.serves && !request.names_hosts) return refuse("DNS or IP subjectAltName is required");
  if (!terms.serves && request.names_hosts) return refuse("DNS and IP subjectAltNames are not allowed");
  if (!terms.digital_signature) return refuse("missing required usage: digital signature");
  return {};
}

}  // namespace

bool IsBuiltinSigner(std::string_view name) {
  return name == api::kClientSigner || name == api::kKubeletClientSigner || name == api::kKubeletServingSigner;
}

Result<net::CertificateTerms> TermsOfSigner(const certificates::v1::CertificateSigningRequestSpec& spec) {
  net::CertificateTerms terms{.lifetime = std::chrono::days(365),
                              .digital_signature = Contains(spec.usages(), "digital signature"),
                              .key_encipherment = Contains(spec.usages(), "key encipherment"),
                              .serves = spec.signer_name() == api::kKubeletServingSigner};
  if (spec.has_expiration_seconds())
    terms.lifetime = std::min(terms.lifetime, std::chrono::seconds(spec.expiration_seconds()));
  const std::string_view purpose = terms.serves ? "server auth" : "client auth";
  for (const std::string& usage : spec.usages()) {
    if (usage == purpose || usage == "digital signature" || usage == "key encipherment") continue;
    return Fail(Reason::kInvalid, "invalid usage for {} certificate: {}", Cut(purpose, ' ').first, usage);
  }
  if (!Contains(spec.usages(), purpose)) return Fail(Reason::kInvalid, "missing required usage: {}", purpose);
  if (spec.signer_name() == api::kClientSigner) return terms;
  const net::SigningRequest request = SKIFF_TRY(net::ParseSigningRequest(spec.request()));
  SKIFF_TRY(CheckKubeletRequest(request, terms));
  return terms;
}

}  // namespace skiff::controllers
