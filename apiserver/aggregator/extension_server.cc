#include "apiserver/aggregator/extension_server.h"

#include <chrono>
#include <utility>

#include "apiserver/aggregator/front_proxy.h"
#include "apiserver/webhooks/service_resolver.h"
#include "net/address.h"
#include "net/socket_group.h"
#include "net/tls/context.h"

namespace skiff::apiserver {
namespace {

constexpr auto kDiscoveryLifetime = std::chrono::minutes(1);

Result<std::shared_ptr<const net::TlsContext>> FrontProxyTls(const apiregistration::v1::APIServiceSpec& spec,
                                                             const net::KeyPair& authority) {
  net::KeyPair own;
  if (!authority.key.empty()) own = SKIFF_TRY(net::IssueClientCertificate(authority, kFrontProxyClient, {}));
  if (spec.insecure_skip_tls_verify()) return net::TlsContext::ForUnverifiedClient(own.certificate, own.key);
  return net::TlsContext::ForClient(spec.ca_bundle(), own.certificate, own.key);
}

Error Unreachable(const Error& error) {
  return Fail(error.reason == Reason::kTimeout ? Reason::kTimeout : Reason::kServiceUnavailable,
              "error trying to reach service: {}", error.message);
}

}  // namespace

ExtensionServer::ExtensionServer(const Registry& registry, apiregistration::v1::APIServiceSpec spec,
                                 net::KeyPair front_proxy_authority)
    : registry_(registry), spec_(std::move(spec)), front_proxy_authority_(std::move(front_proxy_authority)) {}

bool ExtensionServer::IsSimulated() const { return Locate().Is(Reason::kNotFound); }

Result<net::Url> ExtensionServer::Locate() const {
  admissionregistration::v1::ServiceReference service;
  service.set_namespace_(spec_.service().namespace_());
  service.set_name(spec_.service().name());
  service.set_port(spec_.service().port());
  const ResolvedService resolved = SKIFF_TRY(ResolveService(registry_, service));
  if (!resolved.simulated && !IsSimulatedAddress(registry_, resolved.url.host)) return resolved.url;
  return Fail(Reason::kNotFound, "the pods of service {:?} are simulated, and serve nothing", service.name());
}

Result<ExtensionServer::Dialer> ExtensionServer::TakeDialer(const net::Url& url) {
  constexpr size_t kMaxDocumentBytes = 64 << 20;
  std::string authority = net::HostAndPort(url.host, url.port);
  const std::lock_guard lock(mutex_);
  std::erase_if(idle_, [&](const Dialer& dialer) { return dialer.authority != authority; });
  if (!idle_.empty()) {
    Dialer dialer = std::move(idle_.back());
    idle_.pop_back();
    return dialer;
  }
  if (!tls_) tls_ = SKIFF_TRY(FrontProxyTls(spec_, front_proxy_authority_));
  const auto sockets = std::make_shared<net::SocketGroup>();
  return Dialer{
      std::move(authority), sockets,
      net::HttpClient({.host = url.host,
                       .port = url.port,
                       .tls = tls_,
                       .server_name = fmt::format("{}.{}.svc", spec_.service().name(), spec_.service().namespace_()),
                       .max_body_bytes = kMaxDocumentBytes,
                       .dial = {SocketsToward(registry_, url.host), sockets}})};
}

Result<> ExtensionServer::Send(const client::Identity& user, net::HttpRequest request, Deadline deadline,
                               net::Exchange* origin, const std::function<Result<>(net::HttpReply&)>& consume) {
  constexpr size_t kMaxIdleDialers = 16;
  request.headers = SKIFF_TRY(HeadersOnBehalfOf(user, request.headers));
  const net::Url url = SKIFF_TRY(Locate());
  Result<Dialer> dialer = TakeDialer(url);
  if (!dialer.ok()) return Unreachable(dialer.error());
  {
    // Once this is gone, a hang-up leaves the dialer to its next user.
    const auto in_use = std::make_shared<std::shared_ptr<net::SocketGroup>>(dialer->sockets);
    if (origin != nullptr) {
      origin->OnHangUp([held = std::weak_ptr(in_use)] {
        if (const auto sockets = held.lock()) (*sockets)->Shutdown();
      });
    }
    const Result<std::unique_ptr<net::HttpReply>> reply = dialer->client.Open(request, deadline);
    if (!reply.ok()) return Unreachable(reply.error());
    if (const Result<> consumed = consume(**reply); !consumed.ok()) return Unreachable(consumed.error());
    if ((*reply)->status() == 101) return {};
  }
  const std::lock_guard lock(mutex_);
  if (!dialer->sockets->shut_down() && idle_.size() < kMaxIdleDialers) idle_.push_back(*std::move(dialer));
  return {};
}

Result<api::Json> ExtensionServer::GetJson(const client::Identity& user, std::string target) {
  const Deadline deadline = After(std::chrono::seconds(5));
  net::HttpResponse response;
  const auto read = [&](net::HttpReply& reply) -> Result<> {
    response.status = reply.status();
    response.body = SKIFF_TRY(reply.ReadAll(deadline));
    return {};
  };
  net::HttpRequest request{.method = "GET", .target = std::move(target), .headers = {{"Accept", "application/json"}}};
  SKIFF_TRY(Send(user, std::move(request), deadline, nullptr, read));
  const Result<api::Json> document = api::ParseJson(response.body);
  if (response.status == 200 && document.ok() && document->is_object()) return *document;
  if (response.status == 200) return Fail(Reason::kInternalError, "the reply is not a JSON object");
  constexpr size_t kMaxExcerptLength = 500;
  const std::string_view said = document.ok() ? api::TextAt(*document, "message") : "";
  return Fail(ReasonForHttpStatus(response.status), "the server answered {}{}{}", response.status,
              said.empty() ? "" : ": ", WellFormed(said.substr(0, kMaxExcerptLength)));
}

Result<> ExtensionServer::CheckDiscovery() {
  const Result<net::Url> url = Locate();
  if (!url.ok()) return Fail(Reason::kNotFound, "{}", url.error().message);
  const client::Identity aggregator{"system:kube-aggregator", {std::string(kAdministrators)}};
  const std::string path = fmt::format("apis/{}/{}", spec_.group(), spec_.version());
  const Result<api::Json> list = GetJson(aggregator, '/' + path);
  AggregatedVersion found{spec_.group(), spec_.version(), spec_.group_priority_minimum(), spec_.version_priority()};
  if (list.ok()) {
    found.resource_list = std::make_shared<const api::Json>(*list);
    const api::Json index = GetJson(aggregator, "/openapi/v3").value_or(nullptr);
    const api::Json* paths = api::Find(index, "paths");
    found.has_openapi = paths != nullptr && paths->is_object() && paths->get_object().contains(path);
  }
  const std::lock_guard lock(mutex_);
  described_ = std::move(found);
  next_check_ = After(kDiscoveryLifetime);
  if (list.ok()) return {};
  return Fail(Reason::kServiceUnavailable, "failing or missing response from https://{}/{}: {}",
              net::HostAndPort(url->host, url->port), path, list.error().message);
}

std::optional<AggregatedVersion> ExtensionServer::Describe() {
  const Result<net::Url> url = Locate();
  if (url.Is(Reason::kNotFound)) return std::nullopt;
  std::unique_lock lock(mutex_);
  if (!url.ok()) {
    if (described_) described_->resource_list = nullptr;
    next_check_ = {};
  } else if (!described_ || next_check_ <= After({})) {
    next_check_ = After(kDiscoveryLifetime);  // So that a server that hangs holds up one request, not all.
    lock.unlock();
    if (CheckDiscovery().Is(Reason::kNotFound)) return std::nullopt;
    lock.lock();
  }
  return described_;
}

}  // namespace skiff::apiserver
