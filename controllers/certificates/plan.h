#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "controllers/certificates/signers.h"
#include "controllers/runner/plan.h"

namespace skiff::controllers {

// What a plan has to ask of the world.
struct SigningServices {
  // Unset where there is no authority to sign with.
  std::function<Result<std::string>(const net::CertificateTerms& terms)> sign;
  // Whether the requester may create this subresource of signing requests.
  std::function<Result<bool>(std::string_view subresource)> requester_may;
};

// Approves a kubelet's request for a client certificate if its requester has the right, signs what is approved for a
// built-in signer, and deletes a request of any signer once it is old.
Plan PlanSigningRequest(certificates::v1::CertificateSigningRequest request, const SigningServices& services, Time now);

}  // namespace skiff::controllers
