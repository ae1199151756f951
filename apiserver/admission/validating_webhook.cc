#include "apiserver/admission/plugins.h"
#include "apiserver/webhooks/dispatcher.h"

namespace skiff::apiserver {
namespace {

class ValidatingWebhookPlugin final : public AdmissionPlugin {
 public:
  explicit ValidatingWebhookPlugin(Registry& registry)
      : webhooks_(registry, api::ResourceOf<admissionregistration::v1::ValidatingWebhookConfiguration>()) {}

  Result<> Validate(const Change& change) override {
    if (change.call.skips_webhooks) return {};
    return DispatchValidating(webhooks_.For(change), change);
  }

 private:
  ConfiguredWebhooks webhooks_;
};

}  // namespace

AdmissionPluginPtr ValidatingAdmissionWebhook(Registry& registry) {
  return std::make_shared<ValidatingWebhookPlugin>(registry);
}

}  // namespace skiff::apiserver
