#include <algorithm>

#include "api/status.h"
#include "apiserver/admission/plugins.h"
#include "apiserver/validation/admission_rules.h"
#include "apiserver/webhooks/matcher.h"

namespace skiff::apiserver {
namespace {

void VetConditions(const Webhook& webhook, const FieldPath& at, Call& call) {
  for (int i = 0; i < std::ssize(webhook.conditions); ++i) {
    const Result<cel::Program>& condition = webhook.conditions[i];
    const FieldPath path = at("matchConditions", i);
    if (!condition.ok()) {
      path("expression").Invalid("compilation failed: " + condition.error().message);
    } else if (condition->result() != cel::Kind::kBool && condition->result() != cel::Kind::kAny) {
      path("expression").Invalid("must evaluate to bool");
    } else if (!condition->missing_functions().empty()) {
      call.Warn(fmt::format("{}: skiff lacks {}; where the condition needs that, the failure policy decides",
                            path.Text(), fmt::join(condition->missing_functions(), ", ")));
    }
  }
}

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
      VetConditions(webhook, at, change.call);
      if (const Result<net::Url> url = webhook.endpoint->Locate(change.registry); !url.ok()) {
        const std::string_view outlook =
            webhook.endpoint->IsSimulated(change.registry) ? "the webhook will be passed over" : kReachableServices;
        change.call.Warn(fmt::format("{}.clientConfig: {}; {}", at.Text(), url.error().message, outlook));
      }
      if (std::ranges::any_of(webhook.rules, AsksForUnseenRequests)) {
        change.call.Warn(at.Text() + ".rules: skiff calls no webhook for CONNECT, evictions, tokens or reviews");
      }
    }
    if (causes.empty()) return {};
    return api::Invalid(change.resource.id.group, change.resource.type.kind, api::MetadataOf(*change.object).name(),
                        std::move(causes));
  }
};

}  // namespace

AdmissionPluginPtr WebhookConfigurationCheck() { return std::make_shared<WebhookConfigurationPlugin>(); }

}  // namespace skiff::apiserver
