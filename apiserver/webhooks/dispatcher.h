#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "apiserver/webhooks/matcher.h"

namespace skiff::apiserver {

// What calling a webhook came to, with its failure policy applied.
struct AdmissionResponse {
  Result<> outcome;
  std::optional<api::Json> patch;
  std::vector<std::string> warnings;
};

// Waits for the answer, or passes over a webhook whose pods are simulated. Touches no change, so that several may run
// at once.
AdmissionResponse CallWebhook(const Registry& registry, const WebhookInvocation& invocation);

// Calls those that match, one at a time. If any changes the object, the `built_in` plugins run again, and then, in a
// second round, those webhooks that asked for it and have not seen the object as it is.
Result<> DispatchMutating(std::span<const std::shared_ptr<const Webhook>> webhooks, Change& change,
                          std::span<const AdmissionPluginPtr> built_in = {});

// Calls those that match, all at once. Of several refusals, the client hears the first in order.
Result<> DispatchValidating(std::span<const std::shared_ptr<const Webhook>> webhooks, const Change& change);

}  // namespace skiff::apiserver
