#include "apiserver/webhooks/endpoint.h"

#include <utility>
#include <vector>

#include "apiserver/webhooks/service_resolver.h"
#include "net/address.h"
#include "net/http/client.h"
#include "net/tls/context.h"

namespace skiff::apiserver {
namespace {

constexpr size_t kMaxWebhookReplyBytes = 16 << 20;

Result<net::Url> UrlOfService(const Registry& registry, const admissionregistration::v1::ServiceReference& service) {
  const ResolvedService resolved = SKIFF_TRY(ResolveService(registry, service));
  if (resolved.simulated) {
    return Fail(Reason::kServiceUnavailable, "the pods of service {:?} are simulated, and serve nothing",
                service.name());
  }
  net::Url url = resolved.url;
  for (const std::string_view segment : Split(service.path(), '/')) url.target += net::Escape(segment) + '/';
  if (!url.target.empty()) url.target.pop_back();
  return url;
}

// As Go's path.Join leaves it. envtest writes "//path", which Go's servers answer with a redirect.
std::string CleanUrlPath(std::string_view path) {
  std::vector<std::string_view> segments;
  for (const std::string_view segment : Split(path, '/')) {
    if (segment == "..") {
      if (!segments.empty()) segments.pop_back();
    } else if (!segment.empty() && segment != ".") {
      segments.push_back(segment);
    }
  }
  return fmt::format("/{}", fmt::join(segments, "/"));
}

}  // namespace

Result<net::Url> WebhookEndpoint::Locate(const Registry& registry) const {
  net::Url url =
      SKIFF_TRY(config_.has_service() ? UrlOfService(registry, config_.service()) : net::ParseUrl(config_.url()));
  if (!IsSimulatedAddress(registry, url.host)) return url;
  return Fail(Reason::kServiceUnavailable, "{} is a simulated address, which is never dialled", url.host);
}

bool WebhookEndpoint::IsSimulated(const Registry& registry) const {
  if (!config_.has_service()) return false;
  const Result<ResolvedService> resolved = ResolveService(registry, config_.service());
  return resolved.ok() && resolved->simulated;
}

Result<std::shared_ptr<const net::HttpClient>> WebhookEndpoint::ClientFor(const Registry& registry,
                                                                          const net::Url& url) const {
  std::string authority = net::HostAndPort(url.host, url.port);
  const std::lock_guard lock(mutex_);
  if (client_ && authority == authority_) return client_;
  net::HttpClientOptions options{.host = url.host, .port = url.port, .max_body_bytes = kMaxWebhookReplyBytes};
  options.tls = SKIFF_TRY(net::TlsContext::ForClient(config_.ca_bundle()));
  if (config_.has_service()) {
    options.server_name = fmt::format("{}.{}.svc", config_.service().name(), config_.service().namespace_());
  }
  options.dial.source = SocketsToward(registry, url.host);
  options.headers = {{"Content-Type", "application/json"}, {"Accept", "application/json"}, {"User-Agent", "skiff"}};
  client_ = std::make_shared<const net::HttpClient>(std::move(options));
  authority_ = std::move(authority);
  return client_;
}

Result<api::Json> WebhookEndpoint::Post(const Registry& registry, std::string body,
                                        std::chrono::seconds timeout) const {
  const net::Url url = SKIFF_TRY(Locate(registry));
  const std::shared_ptr<const net::HttpClient> client = SKIFF_TRY(ClientFor(registry, url));
  const std::string target = fmt::format("{}?timeout={}s", CleanUrlPath(url.target), timeout.count());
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
