#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "api/codec.h"
#include "api/selector/selector.h"
#include "apiserver/registry/cached_view.h"
#include "apiserver/registry/incremental_view.h"
#include "apiserver/registry/keys.h"
#include "apiserver/webhooks/admission_review.h"
#include "apiserver/webhooks/endpoint.h"
#include "base/term_index.h"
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

// The webhooks of the stored configurations of one kind. Thread-safe.
class ConfiguredWebhooks {
 public:
  ConfiguredWebhooks(Registry& registry, const api::Resource& configurations);

  // Those that may match the change, in the order of their configurations' names.
  std::vector<std::shared_ptr<const Webhook>> For(const Change& change);

 private:
  struct State {
    TermIndex<std::shared_ptr<const Webhook>> webhooks;
    PersistentMap<size_t> counts;  // By the configuration's key.
  };
  static void Update(const api::Resource& configurations, State& state, std::span<const storage::Event> changes);

  const bool mutating_;
  IncrementalView<State> state_;
};

// A webhook that is to be called, and what it is to be told.
struct WebhookInvocation {
  const Webhook& webhook;
  VersionedAttributes subject;
  api::JsonObject request;
};

// Nothing unless the webhook's rules, selectors and conditions all match.
Result<std::optional<WebhookInvocation>> MatchWebhook(const Webhook& webhook, const Change& change);

}  // namespace skiff::apiserver
