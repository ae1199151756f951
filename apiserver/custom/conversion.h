#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "apiserver/webhooks/endpoint.h"
#include "proto/meta/v1/meta.pb.h"

namespace skiff::apiserver {

// How a definition's objects go from one version to another: by a webhook, or by changing their apiVersion.
class VersionConverter {
 public:
  // `conversion` is the definition's spec.conversion.
  VersionConverter(const Registry& registry, const api::Json& conversion);

  // May wait. Of the metadata, a webhook can change only labels and annotations.
  Result<> Convert(std::string_view api_version, meta::v1::ObjectMeta& metadata, api::Json& content) const;

 private:
  Result<> AskWebhook(std::string_view api_version, meta::v1::ObjectMeta& metadata, api::Json& content) const;

  const Registry& registry_;
  std::unique_ptr<const WebhookEndpoint> endpoint_;  // Null without a webhook.
  std::string review_version_;
};

admissionregistration::v1::WebhookClientConfig ConversionClientConfig(const api::Json& client);

}  // namespace skiff::apiserver
