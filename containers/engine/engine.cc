#include "containers/engine/engine.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "base/rfc3339.h"
#include "base/text.h"
#include "net/http/url.h"

namespace skiff::containers {
namespace {

// An engine on a busy machine can be very slow, and giving up early only makes work for it.
constexpr auto kEngineTimeout = std::chrono::minutes(2);
constexpr auto kPingTimeout = std::chrono::seconds(20);
constexpr int kNewestApiMinor = 44;

Result<std::string> EngineSocketPath(std::string host) {
  if (const char* variable = std::getenv("DOCKER_HOST"); host.empty() && variable != nullptr) host = variable;
  if (host.empty()) return "/var/run/docker.sock";
  if (host.starts_with("unix://")) return host.substr(std::string_view("unix://").size());
  if (host.find("://") == std::string::npos) return host;
  return Fail(Reason::kBadRequest, "the container host {} is not a Unix socket: name one as unix:///path",
              Printable(host));
}

// Nothing for the year 1, which stands for never.
std::optional<Time> ParseEngineTime(std::string_view text) {
  constexpr int64_t kYear = 365 * 86400;
  const std::optional<Instant> instant = ParseRfc3339(text);
  if (!instant || instant->seconds < kYear || instant->seconds > 230 * kYear) return std::nullopt;
  return Time(std::chrono::seconds(instant->seconds) + Duration(instant->nanos));
}

std::string LabelFilter(const Labels& labels, api::JsonObject others = {}) {
  api::JsonArray terms;
  for (const auto& [key, value] : labels) terms.emplace_back(key + "=" + value);
  others["label"] = std::move(terms);
  return api::JsonText(others);
}

std::string ContainerPath(std::string_view id, std::string_view action = "") {
  return fmt::format("/containers/{}{}", net::Escape(id), action);
}

// Engines route on the slashes and colons of an image's name as they stand.
Result<> CheckImageName(std::string_view image) {
  const bool plain = std::all_of(image.begin(), image.end(), [](unsigned char c) {
    return std::isalnum(c) || std::string_view("._-/:@").find(c) != std::string_view::npos;
  });
  if (plain && !image.empty() && std::isalnum(static_cast<unsigned char>(image.front())) &&
      image.find("/.") == std::string_view::npos) {
    return {};
  }
  return Fail(Reason::kInvalid, "\"{}\" is not the name of an image", Printable(image));
}

Error EngineSilence(const Error& cause) {
  return Fail(Reason::kServiceUnavailable, "the container engine does not answer: {}", cause.message);
}

Error EngineRefusal(net::HttpReply& reply) {
  const std::string body = reply.ReadAll(After(kPingTimeout)).value_or("");
  const api::Json json = api::ParseJson(body).value_or(nullptr);
  const std::string_view message = Trim(json.is_object() ? api::TextAt(json, "message") : body);
  return {reply.status() == 404 ? Reason::kNotFound : Reason::kInternalError,
          message.empty() ? fmt::format("the container engine answered {}", reply.status()) : std::string(message)};
}

// The OCI runtime's form of a HostConfig's resources.
api::JsonObject AsLinuxResources(const api::Json& host) {
  constexpr int64_t kPeriodMicroseconds = 100'000;
  api::JsonObject memory;
  if (const int64_t bytes = api::IntegerAt(host, "Memory"))
    memory = {{"limit", bytes}, {"swap", api::IntegerAt(host, "MemorySwap")}};
  api::JsonObject cpu;
  if (const int64_t nanos = api::IntegerAt(host, "NanoCpus"))
    cpu = {{"quota", nanos / (1'000'000'000 / kPeriodMicroseconds)}, {"period", kPeriodMicroseconds}};
  if (const int64_t shares = api::IntegerAt(host, "CpuShares")) cpu["shares"] = shares;
  return {{"memory", std::move(memory)}, {"cpu", std::move(cpu)}};
}

net::HttpRequest HijackingRequest(std::string target, std::string body) {
  return {.method = "POST",
          .target = std::move(target),
          .headers = {{"Connection", "Upgrade"}, {"Upgrade", "tcp"}},
          .body = std::move(body)};
}

}  // namespace

api::JsonObject LabelsJson(const Labels& labels) {
  api::JsonObject object;
  for (const auto& [key, value] : labels) object[key] = value;
  return object;
}

Labels LabelsAt(const api::Json& root, std::string_view path) {
  Labels labels;
  const api::Json* found = api::Find(root, path);
  if (found == nullptr || !found->is_object()) return labels;
  for (const auto& entry : found->get_object()) {
    if (entry.value().is_string()) labels.emplace(entry.key(), entry.value().get_string().c_str());
  }
  return labels;
}

Engine::Engine(Identity identity, std::shared_ptr<net::SocketGroup> group)
    : identity_(std::move(identity)),
      http_({.unix_socket = identity_.socket,
             .headers = {{"Content-Type", "application/json"}},
             .max_body_bytes = 64 << 20,
             .max_idle_connections = 8,
             .dial = {.group = std::move(group)}}) {}

Result<Engine> Engine::Connect(std::string host) {
  Identity identity;
  identity.socket = SKIFF_TRY(EngineSocketPath(std::move(host)));
  const Result<net::HttpResponse> pong =
      net::HttpClient({.unix_socket = identity.socket}).Send({.target = "/_ping"}, After(kPingTimeout));
  const std::string_view api_version = pong.ok() ? net::Header(pong->headers, "Api-Version") : "";
  const std::optional<int> minor = ParseInteger<int>(Cut(api_version, '.').second);
  if (!minor) {
    return Fail(Reason::kServiceUnavailable,
                "no container engine answers at {} ({}): start Docker or `podman system service`, and name its socket "
                "with --container-host or DOCKER_HOST",
                Printable(identity.socket), pong.ok() ? "that is not the Docker Engine API" : pong.error().message);
  }
  identity.api_prefix = fmt::format("/v1.{}", std::min(*minor, kNewestApiMinor));
  identity.podman = !net::Header(pong->headers, "Libpod-Api-Version").empty();
  const std::string_view release = Cut(Cut(net::Header(pong->headers, "Server"), '/').second, ' ').first;
  identity.version = fmt::format("{}://{}", identity.podman ? "podman" : "docker", release);
  return Engine(std::move(identity), nullptr);
}

Engine Engine::Within(std::shared_ptr<net::SocketGroup> group) const { return {identity_, std::move(group)}; }

Result<std::unique_ptr<net::HttpReply>> Engine::Open(net::HttpRequest request, Deadline deadline) const {
  request.target.insert(0, identity_.api_prefix);
  Result<std::unique_ptr<net::HttpReply>> reply = http_.Open(request, deadline);
  if (!reply.ok()) return EngineSilence(reply.error());
  if ((*reply)->status() >= 400) return EngineRefusal(**reply);
  return reply;
}

Result<api::Json> Engine::Call(std::string method, std::string target, std::string body) const {
  const Deadline deadline = After(kEngineTimeout);
  net::HttpRequest request{.method = std::move(method), .target = std::move(target), .body = std::move(body)};
  const Result<std::string> text = SKIFF_TRY(Open(std::move(request), deadline))->ReadAll(deadline);
  if (!text.ok()) return EngineSilence(text.error());
  if (Trim(*text).empty()) return api::Json();
  return api::ParseJson(*text);
}

// A long task is answered 200 at once, and reports a failure among its lines of progress.
Result<> Engine::AwaitProgress(net::HttpRequest request) const {
  constexpr auto kMaxSilence = std::chrono::minutes(30);
  const std::unique_ptr<net::HttpReply> reply = SKIFF_TRY(Open(std::move(request), After(kMaxSilence)));
  while (const std::optional<std::string_view> line = SKIFF_TRY(reply->ReadLine(After(kMaxSilence)))) {
    const api::Json progress = api::ParseJson(*line).value_or(nullptr);
    const std::string_view failure = api::TextAt(progress, "error");
    if (!failure.empty()) return Fail(Reason::kInternalError, "{}", failure);
  }
  return {};
}

Result<api::Json> Engine::InspectImage(std::string_view image) const {
  SKIFF_TRY(CheckImageName(image));
  return Call("GET", fmt::format("/images/{}/json", image));
}

Result<> Engine::PullImage(std::string_view image) const { return PullImage(image, {}); }

Result<> Engine::PullImage(std::string_view image, const RegistryLogin& login) const {
  // Without a tag, Docker would pull them all.
  const bool tagged = image.substr(image.rfind('/') + 1).find(':') != std::string_view::npos;
  const std::string name = fmt::format("{}{}", image, tagged ? "" : ":latest");
  net::HttpRequest request{.method = "POST", .target = net::Target("/images/create", {{"fromImage", name}})};
  if (!login.username.empty() || !login.password.empty()) {
    std::string encoded =
        EncodeBase64Url(api::JsonText(api::JsonObject{{"username", login.username}, {"password", login.password}}));
    encoded.resize((encoded.size() + 3) / 4 * 4, '=');
    request.headers.emplace_back("X-Registry-Auth", std::move(encoded));
  }
  return AwaitProgress(std::move(request));
}

Result<> Engine::ImportImage(std::string_view image, std::string archive) const {
  return AwaitProgress({.method = "POST",
                        .target = net::Target("/images/create", {{"fromSrc", "-"}, {"repo", std::string(image)}}),
                        .headers = {{"Content-Type", "application/x-tar"}},
                        .body = std::move(archive)});
}

Result<> Engine::EnsureNetwork(std::string_view name, const Labels& labels) const {
  const Result<api::Json> found = Call("GET", "/networks/" + net::Escape(name));
  if (found.ok()) return {};
  if (!found.Is(Reason::kNotFound)) return found.error();
  api::JsonObject config{{"Name", name}, {"CheckDuplicate", true}};
  config["Labels"] = LabelsJson(labels);
  SKIFF_TRY(Call("POST", "/networks/create", api::JsonText(config)));
  return {};
}

Result<> Engine::RemoveNetwork(std::string_view name) const {
  const Result<api::Json> removed = Call("DELETE", "/networks/" + net::Escape(name));
  if (removed.ok() || removed.Is(Reason::kNotFound)) return {};
  return removed.error();
}

Result<std::vector<ListedContainer>> Engine::List(const Labels& labels) const {
  const std::string target = net::Target("/containers/json", {{"all", "true"}, {"filters", LabelFilter(labels)}});
  const api::Json listed = SKIFF_TRY(Call("GET", target));
  std::vector<ListedContainer> containers;
  if (!listed.is_array()) return containers;
  for (const api::Json& item : listed.get_array()) {
    ListedContainer container{std::string(api::TextAt(item, "Id")), LabelsAt(item, "Labels")};
    // What is listed may be removed, so the engine's filter is not taken on trust.
    if (std::includes(container.labels.begin(), container.labels.end(), labels.begin(), labels.end())) {
      containers.push_back(std::move(container));
    }
  }
  return containers;
}

Result<InspectedContainer> Engine::Inspect(std::string_view id) const {
  const api::Json json = SKIFF_TRY(Call("GET", ContainerPath(id, "/json")));
  const std::string_view status = api::TextAt(json, "State.Status");
  InspectedContainer container{
      .id = std::string(api::TextAt(json, "Id")),
      .image_id = std::string(api::TextAt(json, "Image")),
      .labels = LabelsAt(json, "Config.Labels"),
      .stop_signal = std::string(api::TextAt(json, "Config.StopSignal")),
      .tty = api::FlagAt(json, "Config.Tty"),
      .memory_limited = api::IntegerAt(json, "HostConfig.Memory") > 0,
      .running = api::FlagAt(json, "State.Running") || status == "paused" || status == "stopping",
      .started = ParseEngineTime(api::TextAt(json, "State.StartedAt")),
      .finished = ParseEngineTime(api::TextAt(json, "State.FinishedAt")),
      .exit_code = static_cast<int>(api::IntegerAt(json, "State.ExitCode")),
      .out_of_memory = api::FlagAt(json, "State.OOMKilled"),
  };
  const api::Json* networks = api::Find(json, "NetworkSettings.Networks");
  if (networks != nullptr && networks->is_object() && !networks->get_object().empty()) {
    container.address = api::TextAt(networks->get_object().begin()->value(), "IPAddress");
    container.mac_address = api::TextAt(networks->get_object().begin()->value(), "MacAddress");
  }
  return container;
}

Result<CreatedContainer> Engine::Create(std::string_view name, const api::JsonObject& config) const {
  const api::Json json = SKIFF_TRY(Call("POST", "/containers/create?name=" + net::Escape(name), api::JsonText(config)));
  CreatedContainer created{.id = std::string(api::TextAt(json, "Id"))};
  for (const api::Json& warning : api::ArrayAt(json, "Warnings")) {
    if (warning.is_string()) created.warnings.emplace_back(warning.get_string().c_str());
  }
  return created;
}

Result<> Engine::Start(std::string_view id) const {
  SKIFF_TRY(Call("POST", ContainerPath(id, "/start")));
  return {};
}

// Podman 4 updates a container only through an API of its own, whose reply is not JSON.
Result<> Engine::UpdateResources(std::string_view id, api::JsonObject resources) const {
  const std::string path = ContainerPath(id, "/update");
  if (podman()) resources = AsLinuxResources(resources);
  const net::HttpRequest request{
      .method = "POST", .target = podman() ? "/libpod" + path : path, .body = api::JsonText(resources)};
  SKIFF_TRY(Open(request, After(kEngineTimeout)));
  return {};
}

Result<int> Engine::Wait(std::string_view id) const {
  const auto reply = SKIFF_TRY(Open({.method = "POST", .target = ContainerPath(id, "/wait")}, kNever));
  const Result<std::string> text = reply->ReadAll(kNever);
  if (!text.ok()) return EngineSilence(text.error());
  return static_cast<int>(api::IntegerAt(SKIFF_TRY(api::ParseJson(*text)), "StatusCode"));
}

Result<> Engine::Kill(std::string_view id, std::string_view signal) const {
  SKIFF_TRY(Call("POST", ContainerPath(id, "/kill?signal=") + net::Escape(signal)));
  return {};
}

Result<> Engine::Remove(std::string_view id) const {
  // Podman's forced removal would first wait for a graceful stop.
  if (const Result<> killed = Kill(id, "KILL"); killed.Is(Reason::kServiceUnavailable)) return killed.error();
  const Result<api::Json> removed = Call("DELETE", ContainerPath(id, "?force=true&v=true"));
  if (removed.ok() || removed.Is(Reason::kNotFound)) return {};
  return removed.error();
}

Result<ContainerCounters> Engine::Measure(std::string_view id) const {
  const api::Json json = SKIFF_TRY(Call("GET", ContainerPath(id, "/stats?stream=false&one-shot=true")));
  const int64_t cpu = api::IntegerAt(json, "cpu_stats.cpu_usage.total_usage");
  if (cpu <= 0) return Fail(Reason::kNotFound, "the engine has no figures for the container");
  const int64_t reclaimable = api::IntegerAt(json, "memory_stats.stats.total_inactive_file",
                                             api::IntegerAt(json, "memory_stats.stats.inactive_file"));
  return ContainerCounters{Duration(cpu),
                           std::max<int64_t>(0, api::IntegerAt(json, "memory_stats.usage") - reclaimable)};
}

Result<std::unique_ptr<net::HttpReply>> Engine::OpenEvents(const Labels& labels) const {
  // Podman answers before it has begun to listen. Starting in the past leaves no gap.
  const std::string since = std::to_string(std::time(nullptr) - 1);
  const std::string filters = LabelFilter(labels, {{"type", api::JsonArray{"container"}}});
  return Open({.target = net::Target("/events", {{"since", since}, {"filters", filters}})}, After(kEngineTimeout));
}

Result<std::unique_ptr<net::HttpReply>> Engine::OpenLog(std::string_view id, net::Fields query) const {
  query.insert(query.end(), {{"stdout", "true"}, {"stderr", "true"}});
  return Open({.target = net::Target(ContainerPath(id, "/logs"), query)}, kNever);
}

Result<ProcessConnection> Engine::Exec(std::string_view id, const ExecOptions& options, Deadline deadline) const {
  api::JsonObject config{
      {"AttachStdin", options.input}, {"AttachStdout", true}, {"AttachStderr", true}, {"Tty", options.tty}};
  config["Cmd"] = api::JsonArray(options.command.begin(), options.command.end());
  const api::Json created = SKIFF_TRY(Call("POST", ContainerPath(id, "/exec"), api::JsonText(config)));
  ProcessConnection process{.path = "/exec/" + net::Escape(api::TextAt(created, "Id"))};
  const std::string body = api::JsonText(api::JsonObject{{"Detach", false}, {"Tty", options.tty}});
  process.reply = SKIFF_TRY(Open(HijackingRequest(process.path + "/start", body), deadline));
  return process;
}

Result<ProcessConnection> Engine::Attach(std::string_view id, bool input) const {
  ProcessConnection process{.path = ContainerPath(id)};
  const std::string target = fmt::format("{}/attach?stream=true&stdout=true&stderr=true&stdin={}", process.path, input);
  process.reply = SKIFF_TRY(Open(HijackingRequest(target, ""), After(kEngineTimeout)));
  return process;
}

Result<> Engine::Resize(const ProcessConnection& process, int64_t width, int64_t height) const {
  SKIFF_TRY(Call("POST", fmt::format("{}/resize?w={}&h={}", process.path, width, height)));
  return {};
}

// The output can end a moment before the engine has noted the exit.
Result<int> Engine::ExitCode(const ProcessConnection& process) const {
  for (auto pause = std::chrono::milliseconds(5); pause < std::chrono::seconds(10); pause *= 2) {
    const api::Json json = SKIFF_TRY(Call("GET", process.path + "/json"));
    if (!api::FlagAt(json, "Running")) return static_cast<int>(api::IntegerAt(json, "ExitCode", 126));
    SleepUntil(After(pause));
  }
  return Fail(Reason::kInternalError, "the command closed its output and has not ended");
}

}  // namespace skiff::containers
