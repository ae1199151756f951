#include "dashboard/guard.h"

#include "net/tls/crypto.h"

namespace skiff::dashboard {

Result<> CheckProvenance(const net::HttpRequest& request, int port) {
  const std::string_view host = net::Header(request.headers, "Host");
  const std::string suffix = port == 80 ? "" : fmt::format(":{}", port);
  if (host != "127.0.0.1" + suffix && host != "localhost" + suffix) {
    return Fail(Reason::kForbidden, "This server answers only as 127.0.0.1{0} or localhost{0}.", suffix);
  }
  const std::string_view origin = net::Header(request.headers, "Origin");
  if (!origin.empty() && origin != fmt::format("http://{}", host)) {
    return Fail(Reason::kForbidden, "This server answers only its own page.");
  }
  return {};
}

Result<> CheckToken(const net::HttpRequest& request, std::string_view token) {
  const bool valid =
      request.path == "/"
          ? net::EqualInConstantTime(net::Parameter(request.query, "token").value_or(""), token)
          : net::EqualInConstantTime(net::Header(request.headers, "Authorization"), fmt::format("Bearer {}", token));
  if (valid) return {};
  return Fail(Reason::kUnauthorized, "The token is missing or out of date. Open the address that skiff printed.");
}

net::HttpResponse GuardedResponse(int status, std::string_view content_type, std::string body) {
  return {status,
          {
              {"Content-Type", std::string(content_type)},
              {"Content-Security-Policy",
               "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
               "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; "
               "trusted-types 'none'"},
              {"Cross-Origin-Opener-Policy", "same-origin"},
              {"Cross-Origin-Resource-Policy", "same-origin"},
              {"X-Content-Type-Options", "nosniff"},
              {"Referrer-Policy", "same-origin"},
              {"Cache-Control", "no-store"},
          },
          std::move(body)};
}

}  // namespace skiff::dashboard
