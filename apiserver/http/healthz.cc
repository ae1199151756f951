#include "apiserver/http/healthz.h"

#include <algorithm>
#include <vector>

#include "api/json.h"
#include "base/kubernetes_version.h"
#include "base/text.h"

namespace skiff::apiserver {
namespace {

net::HttpResponse VersionResponse() {
#ifdef __aarch64__
  constexpr std::string_view kPlatform = "linux/arm64";
#else
  constexpr std::string_view kPlatform = "linux/amd64";
#endif
  const api::JsonObject version{
      {"major", "1"},
      {"minor", "34"},
      {"emulationMajor", "1"},
      {"emulationMinor", "34"},
      {"gitVersion", KubernetesVersion()},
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

// Probes written for Kubernetes know the storage as etcd.
std::string_view CheckCalled(std::string_view name) { return name == "etcd" ? "storage" : name; }

// /ENDPOINT runs all its checks but those that `?exclude` names, and /ENDPOINT/CHECK runs one.
std::optional<net::HttpResponse> ServeHealth(const Registry& registry, std::string_view path,
                                             const net::Fields& query) {
  const auto [endpoint, named] = Cut(Cut(path, '/').second, '/');
  if (endpoint != "livez" && endpoint != "healthz" && endpoint != "readyz") return std::nullopt;
  std::vector<std::string_view> checks = {"ping"};
  const std::string_view chosen = CheckCalled(named);
  if (endpoint != "livez" || chosen == "storage") checks.emplace_back("storage");
  if (!chosen.empty() && !Contains(checks, chosen)) return std::nullopt;
  if (!chosen.empty()) checks.assign(1, chosen);

  std::string report;
  bool healthy = true;
  for (const std::string_view check : checks) {
    const auto excludes = [&](const auto& parameter) {
      return parameter.first == "exclude" && CheckCalled(parameter.second) == check;
    };
    if (std::ranges::any_of(query, excludes)) {
      report += fmt::format("[+]{} excluded: ok\n", check);
    } else if (check == "storage" && !registry.store().Health().ok()) {
      // The reason can name paths and servers, so it goes only to those whose writes are refused.
      report += "[-]storage failed: writes are being refused\n";
      healthy = false;
    } else {
      report += fmt::format("[+]{} ok\n", check);
    }
  }
  if (healthy && !net::Parameter(query, "verbose")) return PlainText(200, "ok");
  return PlainText(healthy ? 200 : 500,
                   fmt::format("{}{} check {}\n", report, endpoint, healthy ? "passed" : "failed"));
}

}  // namespace

std::optional<net::HttpResponse> ServePublic(const Registry& registry, const net::HttpRequest& request) {
  std::string_view path = request.path;
  if (path.ends_with('/')) path.remove_suffix(1);
  if (path == "/version") return request.method == "GET" ? VersionResponse() : PlainText(405, "Method Not Allowed");
  return ServeHealth(registry, path, request.query);
}

}  // namespace skiff::apiserver
