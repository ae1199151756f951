#include "apiserver/admission/plugins.h"
#include "apiserver/webhooks/dispatcher.h"

namespace skiff::apiserver {
namespace {

class MutatingWebhookPlugin final : public AdmissionPlugin {
 public:
  MutatingWebhookPlugin(Registry& registry, std::vector<AdmissionPluginPtr> reinvoked)
      : webhooks_(ConfiguredWebhooks<admissionregistration::v1::MutatingWebhookConfiguration>(registry)),
        reinvoked_(std::move(reinvoked)) {}

  Result<> Mutate(Change& change) override {
    if (change.call.skips_webhooks) return {};
    return DispatchMutating(*webhooks_.Get(), change, reinvoked_);
  }

 private:
  CachedView<std::vector<Webhook>> webhooks_;
  const std::vector<AdmissionPluginPtr> reinvoked_;
};

}  // namespace

AdmissionPluginPtr MutatingAdmissionWebhook(Registry& registry, std::vector<AdmissionPluginPtr> reinvoked) {
  return std::make_shared<MutatingWebhookPlugin>(registry, std::move(reinvoked));
}

}  // namespace skiff::apiserver
