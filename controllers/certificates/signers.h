#pragma once

#include <string_view>

#include "net/tls/signing_request.h"
#include "proto/certificates/v1/signing_request.pb.h"

// What the built-in signers are willing to sign.
namespace skiff::controllers {

bool IsBuiltinSigner(std::string_view name);

// For a request to a built-in signer. The error says which of its rules the request breaks.
Result<net::CertificateTerms> TermsOfSigner(const certificates::v1::CertificateSigningRequestSpec& spec);

}  // namespace skiff::controllers
