#include "api/signers.h"
#include "apiserver/admission/attributes.h"
#include "apiserver/admission/plugins.h"
#include "apiserver/validation/validation.h"
#include "net/tls/signing_request.h"
#include "proto/certificates/v1/signing_request.pb.h"

namespace skiff::apiserver {
namespace {

using certificates::v1::CertificateSigningRequest;

// A write to the subresource needs the verb on the request's signer, or on all the signers of its domain.
class SignerPermissionPlugin final : public AdmissionPlugin {
 public:
  SignerPermissionPlugin(std::shared_ptr<Authorizer> authorizer, std::string_view subresource, std::string_view verb)
      : authorizer_(std::move(authorizer)), subresource_(subresource), verb_(verb) {}

  Result<> Validate(const Change& change) override {
    const auto* request = WrittenAs<CertificateSigningRequest>(change);
    if (request == nullptr || !IsWriteTo(change, subresource_)) return {};
    const auto& old = static_cast<const CertificateSigningRequest&>(*change.old);
    if (subresource_ == "status" && SameMessage(request->status(), old.status())) return {};
    const std::string& signer = old.spec().signer_name();
    for (const std::string& name : {signer, fmt::format("{}/*", Cut(signer, '/').first)}) {
      const AuthorizerAttributes wanted{
          .verb = verb_, .group = change.resource.id.group, .resource = "signers", .name = name};
      if (authorizer_->Authorize(change.call.user, wanted).ok()) return {};
    }
    return Forbid(change, fmt::format("user not permitted to {} requests with signerName {:?}", verb_, signer));
  }

 private:
  const std::shared_ptr<Authorizer> authorizer_;
  const std::string_view subresource_;
  const std::string_view verb_;
};

class SubjectRestrictionPlugin final : public AdmissionPlugin {
 public:
  Result<> Validate(const Change& change) override {
    const auto* request = CreatedAs<CertificateSigningRequest>(change);
    if (request == nullptr || request->spec().signer_name() != api::kClientSigner) return {};
    const net::SigningRequest asked = SKIFF_TRY(net::ParseSigningRequest(request->spec().request()));
    if (!Contains(asked.subject.organizations, kAdministrators)) return {};
    return Forbid(change,
                  fmt::format("use of {} signer with {} group is not allowed", api::kClientSigner, kAdministrators));
  }
};

}  // namespace

AdmissionPluginPtr CertificateApproval(std::shared_ptr<Authorizer> authorizer) {
  return std::make_shared<SignerPermissionPlugin>(std::move(authorizer), "approval", "approve");
}

AdmissionPluginPtr CertificateSigning(std::shared_ptr<Authorizer> authorizer) {
  return std::make_shared<SignerPermissionPlugin>(std::move(authorizer), "status", "sign");
}

AdmissionPluginPtr CertificateSubjectRestriction() { return std::make_shared<SubjectRestrictionPlugin>(); }

}  // namespace skiff::apiserver
