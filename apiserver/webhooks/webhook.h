#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "api/selector/selector.h"
#include "apiserver/webhooks/endpoint.h"
#include "apiserver/webhooks/subject.h"
#include "cel/program.h"

namespace skiff::apiserver {

// One entry of a mutating or validating configuration, ready to be matched and called.
struct Webhook {
  std::string name;
  std::vector<admissionregistration::v1::RuleWithOperations> rules;
  bool matches_equivalents = true;
  api::LabelSelector namespace_selector;
  api::LabelSelector object_selector;
  std::vector<Result<cel::Program>> conditions;
  std::shared_ptr<const WebhookEndpoint> endpoint;
  std::string review_version;
  std::chrono::seconds timeout;
  bool fails_open = false;
  bool mutating = false;
  bool reinvoked = false;
};

// Those of a configuration of either kind.
std::vector<Webhook> WebhooksIn(const api::Message& configuration);

// A webhook that is to be called, and what it is to be told.
struct WebhookInvocation {
  const Webhook& webhook;
  AdmissionSubject subject;
  api::JsonObject request;
};

// Nothing unless the webhook's rules, selectors and conditions all match.
Result<std::optional<WebhookInvocation>> MatchWebhook(const Webhook& webhook, const Change& change);

}  // namespace skiff::apiserver
