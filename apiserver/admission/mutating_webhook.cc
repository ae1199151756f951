#include "apiserver/admission/plugins.h"
#include "apiserver/webhooks/dispatcher.h"

namespace skiff::apiserver {
namespace {

class MutatingWebhookPlugin final : public AdmissionPlugin {
 public:
  MutatingWebhookPlugin(Registry& registry, std::vector<AdmissionPluginPtr> reinvoked)
      : webhooks_(registry, api::ResourceOf<admissionregistration::v1::MutatingWebhookConfiguration>()),
        reinvoked_(std::move(reinvoked)) {}

  Result<> Mutate(Change& change) override {
    if (change.call.skips_webhooks) return {};
    return DispatchMutating(webhooks_.For(change), change, reinvoked_);
  }

 private:
  ConfiguredWebhooks webhooks_;
  const std::vector<AdmissionPluginPtr> reinvoked_;
};

}  // namespace

AdmissionPluginPtr MutatingAdmissionWebhook(Registry& registry, std::vector<AdmissionPluginPtr> reinvoked) {
  return std::make_shared<MutatingWebhookPlugin>(registry, std::move(reinvoked));
}

}  // namespace skiff::apiserver
