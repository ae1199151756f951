#include "apiserver/webhooks/endpoint.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "api/codec.h"
#include "api/selector/selector.h"
#include "net/address.h"
#include "net/http/client.h"
#include "net/tls/context.h"
#include "proto/core/v1/pod.pb.h"
#include "proto/core/v1/service.pb.h"
#include "proto/discovery/v1/endpoint_slice.pb.h"

namespace skiff::apiserver {
namespace {

constexpr size_t kMaxWebhookReplyBytes = 16 << 20;

std::optional<net::Url> SliceBehind(const Registry& registry, const core::v1::Service& service,
                                    const core::v1::ServicePort& port) {
  using discovery::v1::EndpointSlice;
  for (const Bytes& bytes : registry.ReadAll(api::ResourceOf<EndpointSlice>(), service.metadata().namespace_())) {
    if (api::MetaView(*bytes).Label("kubernetes.io/service-name") != service.metadata().name()) continue;
    const auto slice = api::Decode<EndpointSlice>(*bytes);
    const auto named = std::ranges::find(slice.ports(), port.name(), &discovery::v1::EndpointPort::name);
    for (const auto& endpoint : slice.endpoints()) {
      // The address of a simulated pod is made up, and may be someone else's.
      if (registry.options().node_agent == nullptr && endpoint.target_ref().kind() == "Pod") continue;
      const bool ready = endpoint.conditions().ready() || !endpoint.conditions().has_ready();
      if (ready && named != slice.ports().end() && !endpoint.addresses().empty()) {
        return net::Url{"https", endpoint.addresses(0), named->port()};
      }
    }
  }
  return std::nullopt;
}

// 0 if the pod has no port of that name.
int TargetPortIn(const core::v1::Pod& pod, const meta::v1::IntOrString& target) {
  if (target.str_val().empty()) return target.int_val();
  for (const auto& container : pod.spec().containers()) {
    for (const auto& port : container.ports()) {
      if (port.name() == target.str_val()) return port.container_port();
    }
  }
  return 0;
}

std::optional<net::Url> PodBehind(const Registry& registry, const core::v1::Service& service,
                                  const core::v1::ServicePort& port) {
  // The address of a simulated pod is made up, and may be someone else's.
  if (registry.options().node_agent == nullptr || service.spec().selector().empty()) return std::nullopt;
  const auto selector = api::LabelSelector::Equalities(service.spec().selector());
  for (const Bytes& bytes : registry.ReadAll(api::ResourceOf<core::v1::Pod>(), service.metadata().namespace_())) {
    if (const api::MetaView metadata(*bytes); metadata.terminating() || !selector.Matches(metadata)) continue;
    const auto pod = api::Decode<core::v1::Pod>(*bytes);
    const bool ready = std::ranges::any_of(pod.status().conditions(), [](const auto& condition) {
      return condition.type() == "Ready" && condition.status() == "True";
    });
    const int number = TargetPortIn(pod, port.target_port());
    if (ready && number != 0 && !pod.status().pod_ip().empty()) return net::Url{"https", pod.status().pod_ip(), number};
  }
  return std::nullopt;
}

Result<net::Url> LocateService(const Registry& registry, const admissionregistration::v1::ServiceReference& wanted) {
  const Bytes bytes = registry.Read(api::ResourceOf<core::v1::Service>(), wanted.namespace_(), wanted.name());
  if (!bytes) return Fail(Reason::kServiceUnavailable, "service {:?} not found", wanted.name());
  const auto service = api::Decode<core::v1::Service>(*bytes);
  const int number = wanted.has_port() ? wanted.port() : 443;
  if (service.spec().type() == "ExternalName") return net::Url{"https", service.spec().external_name(), number};
  for (const core::v1::ServicePort& port : service.spec().ports()) {
    if (port.port() != number) continue;
    if (const auto url = SliceBehind(registry, service, port)) return *url;
    if (const auto url = PodBehind(registry, service, port)) return *url;
    return Fail(Reason::kServiceUnavailable, "no endpoints available for service {:?}", wanted.name());
  }
  return Fail(Reason::kServiceUnavailable, "no service port {} found for service {:?}", number, wanted.name());
}

}  // namespace

Result<net::Url> WebhookEndpoint::Locate(const Registry& registry) const {
  if (!config_.has_service()) return net::ParseUrl(config_.url());
  net::Url url = SKIFF_TRY(LocateService(registry, config_.service()));
  for (const std::string_view segment : Split(config_.service().path(), '/')) url.target += net::Escape(segment) + '/';
  if (!url.target.empty()) url.target.pop_back();
  return url;
}

Result<std::shared_ptr<const net::HttpClient>> WebhookEndpoint::ClientFor(const net::Url& url) const {
  std::string authority = net::HostAndPort(url.host, url.port);
  const std::lock_guard lock(mutex_);
  if (client_ && authority == authority_) return client_;
  net::HttpClientOptions options{.host = url.host, .port = url.port, .max_body_bytes = kMaxWebhookReplyBytes};
  options.tls = SKIFF_TRY(net::TlsContext::ForClient(config_.ca_bundle()));
  if (config_.has_service()) {
    options.server_name = fmt::format("{}.{}.svc", config_.service().name(), config_.service().namespace_());
  }
  options.headers = {{"Content-Type", "application/json"}, {"Accept", "application/json"}, {"User-Agent", "skiff"}};
  client_ = std::make_shared<const net::HttpClient>(std::move(options));
  authority_ = std::move(authority);
  return client_;
}

Result<api::Json> WebhookEndpoint::Post(const Registry& registry, std::string body,
                                        std::chrono::seconds timeout) const {
  const net::Url url = SKIFF_TRY(Locate(registry));
  const std::shared_ptr<const net::HttpClient> client = SKIFF_TRY(ClientFor(url));
  const std::string target = fmt::format("{}?timeout={}s", url.target.empty() ? "/" : url.target, timeout.count());
  const Result<net::HttpResponse> reply =
      client->Send({.method = "POST", .target = target, .body = std::move(body)}, After(timeout));
  const std::string post = fmt::format("Post \"https://{}{}\"", net::HostAndPort(url.host, url.port), target);
  if (reply.Is(Reason::kTimeout)) return Fail(Reason::kTimeout, "{}: context deadline exceeded", post);
  if (!reply.ok()) return Within(post, reply.error());
  if (reply->status < 200 || reply->status > 299) {
    constexpr size_t kMaxExcerptLength = 200;
    return Fail(Reason::kInternalError, "{}: status {}: {:?}", post, reply->status,
                reply->body.substr(0, kMaxExcerptLength));
  }
  return api::ParseJson(reply->body);
}

Result<api::Json> WebhookEndpoint::Review(const Registry& registry, std::string_view api_version, std::string_view kind,
                                          api::JsonObject request, std::chrono::seconds timeout) const {
  const std::string uid = Random().Uid();  // Not from the cluster's source, whose sequence a webhook must not shift.
  request["uid"] = uid;
  api::JsonObject review{{"kind", kind}, {"apiVersion", api_version}};
  review["request"] = std::move(request);
  const Result<api::Json> reply = Post(registry, api::JsonText(std::move(review)), timeout);
  if (!reply.ok()) return Within("failed to call webhook", reply.error());

  const auto invalid = [](std::string_view why) {
    return Fail(Reason::kInternalError, "received invalid webhook response: {}", why);
  };
  const api::Json* response = api::Find(*reply, "response");
  if (response == nullptr || !response->is_object()) return invalid("webhook response was absent");
  if (api_version.ends_with("beta1")) return *response;  // Which did not have to say what it answered.
  if (api::TextAt(*reply, "apiVersion") != api_version || api::TextAt(*reply, "kind") != kind) {
    return invalid(fmt::format("expected webhook response of {}, Kind={}", api_version, kind));
  }
  if (const std::string_view echoed = api::TextAt(*response, "uid"); echoed != uid) {
    return invalid(fmt::format("expected response.uid={:?}, got {:?}", uid, echoed));
  }
  return *response;
}

}  // namespace skiff::apiserver
