#include "apiserver/http/healthz.h"

#include "api/json.h"
#include "base/version.h"

namespace skiff::apiserver {
namespace {

net::HttpResponse VersionResponse() {
#ifdef __aarch64__
  constexpr std::string_view kPlatform = "linux/arm64";
#else
  constexpr std::string_view kPlatform = "linux/amd64";
#endif
  // Build metadata, not a pre-release, so that charts' constraints such as ">=1.30.0" hold.
  const api::JsonObject version{
      {"major", "1"},
      {"minor", "34"},
      {"emulationMajor", "1"},
      {"emulationMinor", "34"},
      {"gitVersion", fmt::format("v1.34.3+skiff.{}", kVersion)},
      {"gitCommit", ""},
      {"gitTreeState", ""},
      {"buildDate", ""},
      {"goVersion", ""},
      {"compiler", "c++"},
      {"platform", kPlatform},
  };
  return {200, {{"Content-Type", "application/json"}}, api::JsonText(version) + '\n'};
}

net::HttpResponse PlainText(int status, std::string text) {
  return {status, {{"Content-Type", "text/plain; charset=utf-8"}}, std::move(text)};
}

}  // namespace

std::optional<net::HttpResponse> ServePublic(const Registry& registry, const net::HttpRequest& request) {
  if (request.method != "GET") return std::nullopt;
  std::string_view path = request.path;
  if (path.ends_with('/')) path.remove_suffix(1);
  if (path == "/version") return VersionResponse();
  if (path == "/livez" || path == "/livez/ping" || path == "/healthz/ping" || path == "/readyz/ping")
    return PlainText(200, "ok");
  if (path != "/healthz" && path != "/readyz") return std::nullopt;
  // The reason can name paths and servers, so it goes only to those whose writes are refused.
  if (!registry.store().Health().ok()) return PlainText(500, "[-]storage failed: writes are being refused\n");
  return PlainText(200, "ok");
}

}  // namespace skiff::apiserver
