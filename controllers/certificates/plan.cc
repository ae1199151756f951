#include "controllers/certificates/plan.h"

#include <algorithm>
#include <chrono>

#include "api/conditions.h"
#include "api/signers.h"

namespace skiff::controllers {
namespace {

using certificates::v1::CertificateSigningRequest;

// An hour after it was answered, or a day after it was made or approved in vain.
Time EndOfSigningRequest(const CertificateSigningRequest& request) {
  const auto after = [](const meta::v1::Time& start, Duration lifetime) {
    return std::min(api::TimeOf(start), Time::max() - lifetime) + lifetime;
  };
  const auto& conditions = request.status().conditions();
  for (const std::string_view type : {"Denied", "Failed", "Approved"}) {
    const auto* condition = api::FindCondition(conditions, type);
    if (condition == nullptr) continue;
    const bool unanswered = type == "Approved" && request.status().certificate().empty();
    return after(condition->last_update_time(), std::chrono::hours(unanswered ? 24 : 1));
  }
  return after(request.metadata().creation_timestamp(), std::chrono::hours(24));
}

Plan PlanKubeletApproval(CertificateSigningRequest& request, const SigningServices& services, Time now) {
  if (!TermsOfSigner(request.spec()).ok()) return {};
  const bool renews =
      net::ParseSigningRequest(request.spec().request())->subject.common_name == request.spec().username();
  for (const std::string_view right : {"selfnodeclient", "nodeclient"}) {
    if (right == "selfnodeclient" && !renews) continue;
    const Result<bool> allowed = services.requester_may(right);
    if (!allowed.ok()) return {.again_at = now + std::chrono::seconds(1)};
    if (!*allowed) continue;
    const std::string why = fmt::format("its requester may create certificatesigningrequests/{}", right);
    api::SetCondition(*request.mutable_status()->mutable_conditions(), {"Approved", "True", "AutoApproved", why}, now);
    return PlanOf(Update(request, why, "approval"));
  }
  return {};
}

Plan PlanSigning(CertificateSigningRequest& request, const SigningServices& services, Time now) {
  if (!services.sign) {
    return {.events = {WarningEvent("NoAuthority", "the controllers have no certificate authority to sign with")}};
  }
  const Result<net::CertificateTerms> terms = TermsOfSigner(request.spec());
  if (!terms.ok()) {
    api::SetCondition(*request.mutable_status()->mutable_conditions(),
                      {"Failed", "True", "SignerValidationFailure", terms.error().message}, now);
    return PlanOf(UpdateStatus(request, "its signer refuses it: " + terms.error().message));
  }
  const Result<std::string> certificate = services.sign(*terms);
  if (!certificate.ok()) return {.events = {WarningEvent("SigningFailed", certificate.error().message)}};
  request.mutable_status()->set_certificate(*certificate);
  return PlanOf(UpdateStatus(request, "it is approved, so its certificate is issued"));
}

}  // namespace

Plan PlanSigningRequest(CertificateSigningRequest request, const SigningServices& services, Time now) {
  if (request.metadata().has_deletion_timestamp()) return {};
  const Time end = EndOfSigningRequest(request);
  if (end <= now) return PlanOf(Delete(request, "it was answered an hour ago, or has waited for a day"));
  const auto holds = [&](std::string_view type) { return api::Holds(request.status().conditions(), type); };
  const std::string& signer = request.spec().signer_name();
  Plan plan;
  if (IsBuiltinSigner(signer) && request.status().certificate().empty() && !holds("Denied") && !holds("Failed")) {
    if (holds("Approved")) {
      plan = PlanSigning(request, services, now);
    } else if (signer == api::kKubeletClientSigner) {
      plan = PlanKubeletApproval(request, services, now);
    }
  }
  plan.again_at = plan.again_at.value_or(end);
  return plan;
}

}  // namespace skiff::controllers
