#include "apiserver/admission/plugins.h"
#include "apiserver/webhooks/dispatcher.h"

namespace skiff::apiserver {
namespace {

class ValidatingWebhookPlugin final : public AdmissionPlugin {
 public:
  explicit ValidatingWebhookPlugin(Registry& registry)
      : webhooks_(ConfiguredWebhooks<admissionregistration::v1::ValidatingWebhookConfiguration>(registry)) {}

  Result<> Validate(const Change& change) override {
    if (change.call.skips_webhooks) return {};
    return DispatchValidating(*webhooks_.Get(), change);
  }

 private:
  CachedView<std::vector<Webhook>> webhooks_;
};

}  // namespace

AdmissionPluginPtr ValidatingAdmissionWebhook(Registry& registry) {
  return std::make_shared<ValidatingWebhookPlugin>(registry);
}

}  // namespace skiff::apiserver
