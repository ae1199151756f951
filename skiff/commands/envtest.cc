#include "skiff/commands/envtest.h"

#include <unistd.h>

#include <cstdlib>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "base/log.h"
#include "base/platform.h"
#include "base/text.h"
#include "net/http/server.h"
#include "net/http/url.h"
#include "skiff/commands/flags.h"
#include "skiff/commands/signals.h"
#include "skiff/commands/up.h"

namespace skiff {
namespace {

// envtest reads this too, and passes on flags such as --insecure-port if a line starts with them.
constexpr std::string_view kApiServerUsage =
    R"(skiff, standing in for kube-apiserver under envtest. Objects are kept in memory.

  --secure-port PORT
  --bind-address ADDRESS
  --cert-dir DIR                  holds apiserver.crt and apiserver.key
  --tls-cert-file FILE
  --tls-private-key-file FILE
  --client-ca-file FILE
  --service-cluster-ip-range CIDR
  --disable-admission-plugins NAME,...
  --max-requests-inflight COUNT
  --max-mutating-requests-inflight COUNT

Any other flag is ignored, with a warning unless skiff behaves as it asks already.
SKIFF_CONTROLLERS chooses the controllers: by default garbage-collector,namespace.
)";

constexpr std::string_view kEtcdUsage =
    R"(skiff, standing in for etcd under envtest. It stores nothing, and only answers GET /health.

  --listen-client-urls URL
)";

// Flags written --name=value, --name value or --name. Of a repeated one the last counts, but lists add up.
class EnvtestFlags {
 public:
  explicit EnvtestFlags(std::span<char*> words) {
    for (size_t i = 0; i < words.size(); ++i) {
      const auto [name, value] = Cut(words[i], '=');
      const bool apart = name == words[i] && i + 1 < words.size() && words[i + 1][0] != '-';
      left_[std::string(name)].emplace_back(apart ? std::string_view(words[++i]) : value);
    }
  }

  bool WantsHelp() const { return left_.contains("--help") || left_.contains("-h"); }

  std::string Take(const std::string& name, std::string fallback = "") {
    auto taken = left_.extract(name);
    return taken ? std::move(taken.mapped().back()) : std::move(fallback);
  }

  std::vector<std::string> TakeList(const std::string& name) {
    std::vector<std::string> items;
    for (const std::string& value : left_[name]) {
      for (const std::string_view item : Split(value, ',')) items.emplace_back(item);
    }
    left_.erase(name);
    return items;
  }

  const std::map<std::string, std::vector<std::string>>& left() const { return left_; }

 private:
  std::map<std::string, std::vector<std::string>> left_;
};

bool AlreadySoInSkiff(std::string_view flag, std::string_view value) {
  return flag == "--etcd-servers" || flag.starts_with("--service-account-") ||
         (flag == "--authorization-mode" && value == "RBAC") || (flag == "--allow-privileged" && value != "false");
}

Result<Options> EnvtestOptions(EnvtestFlags flags) {
  Options options;
  options.storage = StorageKind::kMemory;
  // Suites write the status of workloads by hand, and count on nothing overwriting it.
  const char* chosen = std::getenv("SKIFF_CONTROLLERS");
  options.controllers = chosen != nullptr ? chosen : "garbage-collector,namespace";
  // Suites finalize a deleted namespace themselves, so it must stay as long as it does on Kubernetes.
  options.namespace_quiet_period = std::chrono::seconds(5);

  const std::string port = flags.Take("--secure-port", "6443");
  const std::optional<uint16_t> number = ParseInteger<uint16_t>(port);
  if (!number) return Fail(Reason::kBadRequest, "--secure-port: {:?} is not a port", port);
  options.port = *number;
  options.bind = flags.Take("--bind-address", options.bind);
  if (const std::string folder = flags.Take("--cert-dir"); !folder.empty()) {
    options.tls_cert_file = folder + "/apiserver.crt";
    options.tls_key_file = folder + "/apiserver.key";
  }
  options.tls_cert_file = flags.Take("--tls-cert-file", options.tls_cert_file);
  options.tls_key_file = flags.Take("--tls-private-key-file", options.tls_key_file);
  options.client_ca_file = flags.Take("--client-ca-file");
  const std::string ranges = flags.Take("--service-cluster-ip-range", options.service_cluster_ip_range);
  const auto [first_range, other_ranges] = Cut(ranges, ',');
  options.service_cluster_ip_range = first_range;
  if (!other_ranges.empty()) log::Warning("ignoring the second service range, {}", other_ranges);
  options.disabled_admission_plugins = flags.TakeList("--disable-admission-plugins");
  for (const auto& [flag, limit] :
       {std::pair("--max-requests-inflight", &options.max_requests_inflight),
        std::pair("--max-mutating-requests-inflight", &options.max_mutating_requests_inflight)}) {
    const std::string text = flags.Take(flag, std::to_string(*limit));
    const std::optional<size_t> count = ParseInteger<size_t>(text);
    if (!count) return Fail(Reason::kBadRequest, "{}: {:?} is not a count", flag, text);
    *limit = *count;
  }

  for (const auto& [flag, values] : flags.left()) {
    const std::string& value = values.back();
    if (!AlreadySoInSkiff(flag, value)) log::Warning("ignoring {}={}, which skiff does not implement", flag, value);
  }
  return options;
}

void AnswerAsEtcd(net::Exchange& exchange) {
  if (exchange.request().path == "/health") {
    exchange.Respond({200, {{"Content-Type", "application/json"}}, R"({"health":"true"})"});
  } else {
    exchange.Respond({501, {{"Content-Type", "text/plain"}}, std::string(kEtcdUsage)});
  }
}

Result<> StandInForEtcd(EnvtestFlags flags) {
  const BlockedSignals stop;
  const std::string urls = flags.Take("--listen-client-urls");
  const Result<net::Url> url = net::ParseUrl(Cut(urls, ',').first);
  if (!url.ok() || url->scheme != "http") {
    return Fail(Reason::kBadRequest, "--listen-client-urls: {:?} is not a URL such as http://127.0.0.1:2379", urls);
  }
  Loop loop;
  const net::HttpServerOptions options{
      .address = url->host == "localhost" ? "127.0.0.1" : url->host, .port = url->port, .handle = AnswerAsEtcd};
  const std::unique_ptr<net::HttpServer> server = SKIFF_TRY(net::HttpServer::Start(options, {&loop}));
  stop.Wait();
  return {};
}

// Empty if there is none.
std::filesystem::path KubectlOnPath() {
  const char* path = std::getenv("PATH");
  for (const std::string_view folder : Split(path != nullptr ? path : "", ':')) {
    std::error_code failure;
    std::filesystem::path found = std::filesystem::canonical(std::filesystem::path(folder) / "kubectl", failure);
    if (!failure && std::filesystem::is_regular_file(found, failure) && access(found.c_str(), X_OK) == 0) return found;
  }
  return {};
}

bool IsOtherThanLink(const std::filesystem::path& path) {
  std::error_code failure;
  const std::filesystem::file_status status = std::filesystem::symlink_status(path, failure);
  return std::filesystem::exists(status) && !std::filesystem::is_symlink(status);
}

// By way of a rename, so that a suite that is starting never finds the link missing.
Result<> PlaceLink(const std::filesystem::path& link, const std::filesystem::path& target) {
  const std::filesystem::path draft = fmt::format("{}.{}", link.string(), getpid());
  std::error_code failure;
  std::filesystem::create_symlink(target, draft, failure);
  if (!failure) std::filesystem::rename(draft, link, failure);
  if (failure) return Fail(Reason::kInternalError, "cannot make {}: {}", link.string(), failure.message());
  return {};
}

}  // namespace

Command EnvtestCommand(CLI::App& flags) {
  const auto dir = std::make_shared<std::string>();
  flags.add_option("DIR", *dir)->required();
  return [=] {
    if (const Result<> installed = InstallEnvtest(*dir); !installed.ok()) return ExitStatusOf(installed);
    return PrintOutcome(ExportLine("KUBEBUILDER_ASSETS", std::filesystem::absolute(*dir)));
  };
}

Result<> InstallEnvtest(const std::filesystem::path& dir) {
  constexpr std::string_view kParts[] = {"etcd", "kube-apiserver"};
  const std::filesystem::path self = SKIFF_TRY(platform::ThisProgram());
  std::error_code failure;
  std::filesystem::create_directories(dir, failure);
  if (failure) return Fail(Reason::kBadRequest, "cannot make the folder {}: {}", dir.string(), failure.message());
  for (const std::string_view part : kParts) {
    if (!IsOtherThanLink(dir / part)) continue;
    return Fail(Reason::kAlreadyExists, "{} is in the way: remove it, or choose another folder", (dir / part).string());
  }
  for (const std::string_view part : kParts) SKIFF_TRY(PlaceLink(dir / part, self));

  if (IsOtherThanLink(dir / "kubectl")) return {};
  if (const std::filesystem::path kubectl = KubectlOnPath(); !kubectl.empty())
    return PlaceLink(dir / "kubectl", kubectl);
  log::Warning("no kubectl is on the PATH, so {} has none; only suites that run it need one", dir.string());
  return {};
}

std::optional<int> RunAsEnvtestProgram(int argc, char** argv) {
  const std::filesystem::path name = argc > 0 ? std::filesystem::path(argv[0]).filename() : "";
  if (name != "etcd" && name != "kube-apiserver") return std::nullopt;
  EnvtestFlags flags(std::span(argv + 1, argv + argc));
  if (flags.WantsHelp()) {
    fmt::print("{}", name == "etcd" ? kEtcdUsage : kApiServerUsage);
    return 0;
  }
  if (name == "etcd") return ExitStatusOf(StandInForEtcd(std::move(flags)));
  Result<Options> options = EnvtestOptions(std::move(flags));
  return options.ok() ? RunUntilSignalled(std::move(*options)) : ExitStatusOf(options.error());
}

}  // namespace skiff
