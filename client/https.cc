#include "client/https.h"

#include <string_view>
#include <utility>

#include "api/json.h"
#include "base/text.h"
#include "net/http/url.h"
#include "net/tls/context.h"

namespace skiff::client {
namespace {

// http://[USER:PASSWORD@]HOST[:PORT]
Result<net::HttpProxy> ProxyAt(std::string_view url) {
  const size_t at = url.rfind('@');
  const size_t start = url.find("//") + 2;
  const bool signs_in = at != std::string_view::npos && at >= start;
  const net::Url plain = SKIFF_TRY(
      net::ParseUrl(signs_in ? fmt::format("{}{}", url.substr(0, start), url.substr(at + 1)) : std::string(url)));
  return net::HttpProxy{plain.host, plain.port, signs_in ? net::Unescape(url.substr(start, at - start)) : ""};
}

}  // namespace

Result<net::HttpClientOptions> HttpOptionsFor(const Kubeconfig& config) {
  const net::Url url = SKIFF_TRY(
      net::ParseUrl(config.server.find("://") == std::string::npos ? "https://" + config.server : config.server));
  if (url.scheme != "https") return Fail(Reason::kBadRequest, "the server {} does not use https", config.server);
  if (url.target.size() > 1)
    return Fail(Reason::kNotImplemented, "the server {} has a path, which is not supported", config.server);
  net::HttpClientOptions options{.host = url.host, .port = url.port};
  options.tls =
      SKIFF_TRY(config.insecure_skip_tls_verify
                    ? net::TlsContext::ForUnverifiedClient(config.client_certificate_pem, config.client_key_pem)
                    : net::TlsContext::ForClient(config.ca_pem, config.client_certificate_pem, config.client_key_pem));
  options.server_name = config.tls_server_name;
  if (!config.proxy_url.empty()) options.proxy = SKIFF_TRY(ProxyAt(config.proxy_url));
  if (!config.token.empty()) options.headers.emplace_back("Authorization", "Bearer " + config.token);
  if (!config.as_user.empty()) options.headers.emplace_back("Impersonate-User", config.as_user);
  for (const std::string& group : config.as_groups) options.headers.emplace_back("Impersonate-Group", group);
  if (!config.as_uid.empty()) options.headers.emplace_back("Impersonate-Uid", config.as_uid);
  for (const auto& [key, value] : config.as_extra)
    options.headers.emplace_back("Impersonate-Extra-" + net::Escape(key), value);
  return options;
}

Result<net::HttpResponse> Successful(Result<net::HttpResponse> reply) {
  if (!reply.ok() || reply->status / 100 == 2) return reply;
  const api::Json status = api::ParseJson(reply->body).value_or(nullptr);
  const std::string_view message = api::TextAt(status, "message");
  Error error = message.empty() ? Fail(ReasonForHttpStatus(reply->status), "the server answered {}", reply->status)
                                : Fail(ReasonNamed(api::TextAt(status, "reason")), "{}", message);
  error.details.retry_after_seconds = ParseInteger<int>(net::Header(reply->headers, "Retry-After")).value_or(0);
  return error;
}

}  // namespace skiff::client
