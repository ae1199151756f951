#include "apiserver/admission/plugins.h"
#include "apiserver/webhooks/dispatcher.h"

namespace skiff::apiserver {
namespace {

class MutatingWebhookPlugin final : public AdmissionPlugin {
 public:
  explicit MutatingWebhookPlugin(Registry& registry)
      : webhooks_(ConfiguredWebhooks<admissionregistration::v1::MutatingWebhookConfiguration>(registry)) {}

  Result<> Mutate(Change& change) override {
    if (change.call.skips_webhooks) return {};
    return DispatchMutating(*webhooks_.Get(), change);
  }

 private:
  CachedView<std::vector<Webhook>> webhooks_;
};

}  // namespace

AdmissionPluginPtr MutatingAdmissionWebhook(Registry& registry) {
  return std::make_shared<MutatingWebhookPlugin>(registry);
}

}  // namespace skiff::apiserver
