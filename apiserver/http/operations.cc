#include "apiserver/http/operations.h"

#include <sys/resource.h>
#include <unistd.h>

#include "api/json.h"
#include "base/file.h"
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

int64_t ResidentBytes() {
  const std::string pages = ReadFile("/proc/self/statm").value_or("");
  return ParseInteger(Cut(Cut(pages, ' ').second, ' ').first).value_or(0) * sysconf(_SC_PAGESIZE);
}

double CpuSeconds() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<double>(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
         static_cast<double>(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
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

net::HttpResponse ServeMetrics(const Registry& registry) {
  std::string text = registry.counts().Exposition();
  const auto add = [&text](std::string_view name, std::string_view type, std::string_view help, auto value) {
    text += fmt::format("# HELP {0} {2}\n# TYPE {0} {1}\n{0} {3}\n", name, type, help, value);
  };
  const storage::Store& store = registry.store();
  add("skiff_store_revision", "gauge", "The latest revision.", store.revision());
  add("skiff_store_oldest_revision", "gauge", "The earliest revision that a watch can resume from.",
      store.oldest_revision());
  add("skiff_store_writable", "gauge", "1 unless writes are being refused.", store.Health().ok() ? 1 : 0);
  add("process_resident_memory_bytes", "gauge", "Resident memory.", ResidentBytes());
  add("process_cpu_seconds_total", "counter", "User and system CPU time.", CpuSeconds());
  return {200, {{"Content-Type", "text/plain; version=0.0.4; charset=utf-8"}}, std::move(text)};
}

}  // namespace skiff::apiserver
