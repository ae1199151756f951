#pragma once

#include <chrono>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "api/json.h"
#include "apiserver/registry/registry.h"
#include "net/http/url.h"
#include "proto/admissionregistration/v1/webhooks.pb.h"

namespace skiff::net {
class HttpClient;
}

namespace skiff::apiserver {

// For a warning about a Service that leads nowhere.
inline constexpr std::string_view kReachableServices =
    "skiff reaches a Service by its external name, by its EndpointSlices or in containers, but never a simulated pod";

// Where a webhook for admission or conversion listens, and the connections kept open to it. Thread-safe.
class WebhookEndpoint {
 public:
  explicit WebhookEndpoint(admissionregistration::v1::WebhookClientConfig config) : config_(std::move(config)) {}

  // Where a call would go now. Never a simulated address.
  Result<net::Url> Locate(const Registry& registry) const;
  // Whether its Service has ready pods, all of them simulated.
  bool IsSimulated(const Registry& registry) const;

  // Sends `request`, with a new uid, in a review of this type. Returns the response that the reply holds.
  Result<api::Json> Review(const Registry& registry, std::string_view api_version, std::string_view kind,
                           api::JsonObject request, std::chrono::seconds timeout) const;

 private:
  Result<std::shared_ptr<const net::HttpClient>> ClientFor(const Registry& registry, const net::Url& url) const;
  Result<api::Json> Post(const Registry& registry, std::string body, std::chrono::seconds timeout) const;

  const admissionregistration::v1::WebhookClientConfig config_;
  mutable std::mutex mutex_;
  mutable std::string authority_;  // Where `client_` goes.
  mutable std::shared_ptr<const net::HttpClient> client_;
};

// The first of a webhook's versions of a review that is known here, or empty.
template <typename Versions>
std::string PreferredReviewVersion(const Versions& versions) {
  for (const auto& version : versions) {
    if (version == "v1") return "v1";
    if (version == "v1beta1") return "v1beta1";
  }
  return "";
}

}  // namespace skiff::apiserver
