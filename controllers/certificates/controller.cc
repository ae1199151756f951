// Approves, signs and clears away CertificateSigningRequests.

#include "controllers/certificates/controller.h"

#include "controllers/certificates/plan.h"
#include "proto/authorization/v1/authorization.pb.h"

namespace skiff::controllers {
namespace {

class CertificatesController final : public Controller {
 public:
  explicit CertificatesController(Context context) : context_(std::move(context)) {}

  void Notice(const Delta& delta) override {
    if (delta.object().Is<SigningRequest>()) context_.queue.Add(delta.object().key());
  }

  Plan Reconcile(const Key& key, Time now) override {
    const Object* object = context_.cache.Find(key);
    if (object == nullptr) return {};
    const auto request = object->Decode<SigningRequest>();
    SigningServices services{.requester_may = [&](std::string_view part) { return RequesterMay(request, part); }};
    const ManagerOptions& options = context_.options;
    if (!options.cluster_signing_key.empty()) {
      services.sign = [&](const net::CertificateTerms& terms) {
        return net::SignRequest({options.cluster_signing_certificate, options.cluster_signing_key},
                                request.spec().request(), terms);
      };
    }
    return PlanSigningRequest(request, services, now);
  }

 private:
  using SigningRequest = certificates::v1::CertificateSigningRequest;

  Result<bool> RequesterMay(const SigningRequest& request, std::string_view subresource) const {
    authorization::v1::SubjectAccessReview review;
    auto& spec = *review.mutable_spec();
    spec.set_user(request.spec().username());
    spec.set_uid(request.spec().uid());
    *spec.mutable_groups() = request.spec().groups();
    *spec.mutable_extra() = request.spec().extra();
    const api::ResourceId& requests = api::ResourceOf<SigningRequest>().id;
    auto& attributes = *spec.mutable_resource_attributes();
    attributes.set_verb("create");
    attributes.set_group(requests.group);
    attributes.set_resource(requests.name);
    attributes.set_subresource(std::string(subresource));
    const client::Response answer = SKIFF_TRY(context_.read(Create(review, "").request));
    return api::Decode<authorization::v1::SubjectAccessReview>(*answer.object).status().allowed();
  }

  const Context context_;
};

}  // namespace

std::unique_ptr<Controller> MakeCertificatesController(const Context& context) {
  return std::make_unique<CertificatesController>(context);
}

}  // namespace skiff::controllers
