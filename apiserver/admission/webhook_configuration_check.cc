#include <algorithm>

#include "apiserver/admission/plugins.h"
#include "apiserver/validation/admission_rules.h"
#include "apiserver/webhooks/matcher.h"

namespace skiff::apiserver {
namespace {

class WebhookConfigurationPlugin final : public AdmissionPlugin {
 public:
  Result<> Validate(const Change& change) override {
    if (WrittenAs<admissionregistration::v1::MutatingWebhookConfiguration>(change) == nullptr &&
        WrittenAs<admissionregistration::v1::ValidatingWebhookConfiguration>(change) == nullptr) {
      return {};
    }
    std::vector<Cause> causes;
    const FieldPath root(causes);
    int index = 0;
    for (const Webhook& webhook : WebhooksIn(*change.object)) {
      const FieldPath at = root("webhooks", index++);
      if (const Result<net::Url> url = webhook.endpoint->Locate(change.registry); !url.ok()) {
        const std::string_view outlook =
            webhook.endpoint->IsSimulated(change.registry) ? "the webhook will be passed over" : kReachableServices;
        change.call.Warn(fmt::format("{}.clientConfig: {}; {}", at.Text(), url.error().message, outlook));
      }
      if (std::ranges::any_of(webhook.rules, AsksForUnseenRequests)) {
        change.call.Warn(at.Text() + ".rules: skiff calls no webhook for CONNECT, evictions, tokens or reviews");
      }
    }
    return {};
  }
};

}  // namespace

AdmissionPluginPtr WebhookConfigurationCheck() { return std::make_shared<WebhookConfigurationPlugin>(); }

}  // namespace skiff::apiserver
