#pragma once

#include <optional>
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

// Waits for the answer. Touches no change, so that several may run at once.
AdmissionResponse CallWebhook(const Registry& registry, const WebhookInvocation& invocation);

// Calls those that match, one at a time. In a second round, those that asked for it are called again if the object has
// changed since.
Result<> DispatchMutating(const std::vector<Webhook>& webhooks, Change& change);

// Calls those that match, all at once. Of several refusals, the client hears the first in order.
Result<> DispatchValidating(const std::vector<Webhook>& webhooks, const Change& change);

}  // namespace skiff::apiserver
