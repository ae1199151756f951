#include "apiserver/http/proxy.h"

#include <algorithm>
#include <chrono>

#include "apiserver/aggregator/front_proxy.h"
#include "apiserver/http/negotiation.h"
#include "apiserver/http/request_info.h"

namespace skiff::apiserver {
namespace {

constexpr auto kProxyTimeout = std::chrono::minutes(1);

// What follows a subresource is the extension server's business.
std::optional<client::Request> RequestForLongPath(std::string_view path) {
  constexpr int kMostSegments = 9;  // Of /apis/GROUP/VERSION/watch/namespaces/NAMESPACE/RESOURCE/NAME/SUBRESOURCE.
  std::optional<client::Request> longest;
  size_t end = 0;
  for (int i = 0; i < kMostSegments && end != std::string_view::npos; ++i) {
    end = path.find('/', end + 1);
    if (std::optional<client::Request> request = RequestForPath(path.substr(0, end))) longest = std::move(request);
  }
  return longest;
}

Result<> AuthorizeProxied(Registry& registry, Call& call, const net::HttpRequest& http) {
  // The extension server might resolve these, and so serve another path than the one that is authorized here.
  const std::vector<std::string_view> segments = Split(http.path, '/');
  if (Contains(segments, ".") || Contains(segments, "..") || http.path.find("//") != std::string::npos)
    return Fail(Reason::kBadRequest, R"(a path may not have an empty segment, "." or "..")");
  std::optional<client::Request> request = RequestForLongPath(http.path);
  if (!request) return registry.Authorize(call, Lower(http.method), http.path);
  request->impersonate = std::move(call.request.impersonate);
  call.request = *std::move(request);
  call.request.verb = SKIFF_TRY(VerbOfMethod(http, call.request));
  return registry.Authorize(call);
}

// Once anything has been sent, a failure only cuts the reply short.
Result<> RelayReply(net::HttpReply& reply, net::Exchange& exchange) {
  constexpr size_t kMaxUnstreamedBytes = 1 << 20;
  const int status = reply.status();
  if (status == 101) {
    if (!net::HeaderHasToken(exchange.request().headers, "Connection", "upgrade"))
      return Fail(Reason::kServiceUnavailable, "it switched protocols unasked");
    net::Splice(exchange.Upgrade(reply.headers()), reply.upgraded());
    return {};
  }
  // A client would follow it with its credentials.
  if (status / 100 == 3 && !net::Header(reply.headers(), "Location").empty()) {
    exchange.Respond(ErrorResponse(
        {.message = "the backend attempted to redirect this request, which is not permitted", .code = 502}));
    return {};
  }
  const net::Fields headers = EndToEndHeaders(reply.headers());
  if (ParseInteger<size_t>(net::Header(reply.headers(), "Content-Length")).value_or(SIZE_MAX) <= kMaxUnstreamedBytes) {
    std::string body = SKIFF_TRY(reply.ReadAll(After(kProxyTimeout)));
    exchange.Respond({status, headers, std::move(body)});
    return {};
  }
  exchange.BeginStream(status, headers);
  while (true) {
    const Result<std::string_view> piece = reply.Read();
    if (!piece.ok()) exchange.Abort();
    if (!piece.ok() || piece->empty() || !exchange.Write(*piece)) return {};
    Yield();
  }
}

}  // namespace

Result<> ProxyToExtensionServer(Registry& registry, const Aggregator::Registration& api, Call& call,
                                net::Exchange& exchange) {
  net::HttpRequest& http = exchange.request();
  SKIFF_TRY(AuthorizeProxied(registry, call, http));
  if (api.failed_discovery_check) return ApiUnavailable();
  net::HttpRequest forwarded{.method = http.method,
                             .target = net::Target(EscapePath(http.path), http.query),
                             .headers = http.headers,
                             .body = std::move(http.body)};
  return api.server->Send(call.user, std::move(forwarded), After(kProxyTimeout), &exchange,
                          [&](net::HttpReply& reply) { return RelayReply(reply, exchange); });
}

void AddToOpenApiIndex(std::span<const AggregatedVersion> versions, net::HttpResponse& index) {
  api::Json document = api::ParseJson(index.body).value();
  for (const AggregatedVersion& version : versions) {
    if (!version.has_openapi) continue;
    const std::string path = fmt::format("apis/{}/{}", version.group, version.version);
    document.at("paths").as_object()[path] = api::JsonObject{{"serverRelativeURL", "/openapi/v3/" + path}};
  }
  index.body = api::JsonText(document);
  std::erase_if(index.headers, [](const auto& header) { return header.first == "ETag"; });
}

}  // namespace skiff::apiserver
