#include "apiserver/admission/plugins.h"
#include "apiserver/policies/policy_dispatcher.h"
#include "apiserver/registry/incremental_view.h"
#include "apiserver/registry/keys.h"

namespace skiff::apiserver {
namespace {

class ValidatingPolicyPlugin final : public AdmissionPlugin {
 public:
  explicit ValidatingPolicyPlugin(Registry& registry)
      : bound_(registry.store(), {KeyPrefix(policies_), KeyPrefix(bindings_)}, &StoredPolicies::Update) {}

  Result<> Validate(const Change& change) override {
    // If policies judged these, a broken one could never be removed.
    if (change.resource.id == policies_.id || change.resource.id == bindings_.id) return {};
    if (change.call.skips_webhooks) return {};
    return DispatchPolicies(*bound_.Get(), change);
  }

 private:
  const api::Resource& policies_ = api::ResourceOf<admissionregistration::v1::ValidatingAdmissionPolicy>();
  const api::Resource& bindings_ = api::ResourceOf<admissionregistration::v1::ValidatingAdmissionPolicyBinding>();
  IncrementalView<StoredPolicies> bound_;
};

}  // namespace

AdmissionPluginPtr ValidatingAdmissionPolicies(Registry& registry) {
  return std::make_shared<ValidatingPolicyPlugin>(registry);
}

}  // namespace skiff::apiserver
