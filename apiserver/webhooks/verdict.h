#pragma once

#include <optional>
#include <string>
#include <vector>

#include "apiserver/webhooks/webhook.h"

namespace skiff::apiserver {

// What calling a webhook came to, with its failure policy applied.
struct WebhookVerdict {
  Result<> outcome;
  std::optional<api::Json> patch;
  std::vector<std::string> warnings;
};

// Waits for the answer. Touches no change, so that several may run at once.
WebhookVerdict CallWebhook(const Registry& registry, const WebhookInvocation& invocation);

}  // namespace skiff::apiserver
