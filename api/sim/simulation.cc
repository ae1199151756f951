#include "api/sim/simulation.h"

#include <algorithm>
#include <array>
#include <map>
#include <string_view>
#include <utility>

#include "api/object.h"
#include "api/quantity.h"
#include "base/text.h"

namespace skiff::api {
namespace {

constexpr std::array<std::pair<std::string_view, PodFault>, 3> kPodFaultNames = {{
    {"image-pull", PodFault::kImagePull},
    {"crash-loop", PodFault::kCrashLoop},
    {"never-ready", PodFault::kNeverReady},
}};

Result<PodFault> ParsePodFault(std::string_view text) {
  for (const auto& [name, fault] : kPodFaultNames) {
    if (text == name) return fault;
  }
  if (text.empty()) return PodFault::kNone;
  return Fail(Reason::kBadRequest, "must be image-pull, crash-loop or never-ready");
}

Result<Duration> ParseScriptDelay(std::string_view text) {
  constexpr Duration kMaxDelay = std::chrono::hours(24 * 365 * 10);  // Safe to add to any time of ours.
  Result<Duration> delay = ParseDuration(text);
  if (delay.ok() && *delay >= Duration::zero() && *delay <= kMaxDelay) return delay;
  return Fail(Reason::kBadRequest, "must be a duration from 0 to ten years, such as 500ms or 1m30s");
}

Result<int64_t> CheckedUsage(const Result<int64_t>& amount) {
  constexpr int64_t kMaxUsage = int64_t{1} << 44;  // Safe to sum over every pod.
  if (amount.ok() && *amount >= 0) return std::min(*amount, kMaxUsage);
  return Fail(Reason::kBadRequest, "must be a quantity that is not negative, such as 250m or 64Mi");
}

Result<> ReadScriptLine(PodScript& script, std::string_view name, std::string_view value) {
  if (name == "fault") {
    script.fault = SKIFF_TRY(ParsePodFault(value));
  } else if (name == "ready-after") {
    script.ready_after = SKIFF_TRY(ParseScriptDelay(value));
  } else if (name == "stop-after") {
    script.stop_after = SKIFF_TRY(ParseScriptDelay(value));
  } else if (name == "exit-after") {
    if (value != "never") script.exit_after = SKIFF_TRY(ParseScriptDelay(value));
    script.never_exits = value == "never";
    if (script.never_exits) script.exit_after.reset();
  } else if (name == "exit-code") {
    const std::optional<uint8_t> code = ParseInteger<uint8_t>(value);
    if (!code) return Fail(Reason::kBadRequest, "must be a number from 0 to 255");
    script.exit_code = *code;
  } else if (name == "cpu") {
    if (value != "none") script.milli_cpu = SKIFF_TRY(CheckedUsage(MilliValue(value)));
    script.metered = value != "none";
  } else if (name == "memory") {
    script.memory_bytes = SKIFF_TRY(CheckedUsage(WholeValue(value)));
  } else if (name == "strict") {
    if (value != "true" && value != "false") return Fail(Reason::kBadRequest, "must be true or false");
    script.strict = value == "true";
  } else {
    return Fail(Reason::kBadRequest,
                "is none of fault, ready-after, stop-after, exit-after, exit-code, cpu, memory, strict");
  }
  return {};
}

void ReadScriptLines(PodScript& script, const StringMap& annotations, std::string_view whose) {
  constexpr std::string_view kPrefix = kSimulationPrefix;
  for (const auto& [key, value] : annotations) {
    if (!key.starts_with(kPrefix)) continue;
    const Result<> read = ReadScriptLine(script, std::string_view(key).substr(kPrefix.size()), value);
    if (!read.ok())
      script.mistakes.push_back(fmt::format("{}{} has no effect: it {}", whose, key, read.error().message));
  }
}

using SimulatedLogLines = std::multimap<Time, std::string>;

void LogContainerRun(SimulatedLogLines& lines, const core::v1::ContainerStatus& container,
                     const core::v1::ContainerState& state) {
  const auto started = [&](const meta::v1::Time& at) {
    lines.emplace(TimeOf(at), fmt::format("started {} from {}", container.name(), container.image()));
  };
  if (state.has_running()) started(state.running().started_at());
  if (!state.has_terminated()) return;
  if (state.terminated().has_started_at()) started(state.terminated().started_at());
  lines.emplace(TimeOf(state.terminated().finished_at()),
                fmt::format("{} exited with status {}", container.name(), state.terminated().exit_code()));
}

void LogContainer(SimulatedLogLines& lines, const core::v1::ContainerStatus& container) {
  LogContainerRun(lines, container, container.last_state());
  LogContainerRun(lines, container, container.state());
  if (!container.state().has_waiting()) return;
  const Time since = lines.rbegin()->first;
  lines.emplace(since, fmt::format("{} is waiting: {} (restarts: {})", container.name(),
                                   container.state().waiting().reason(), container.restart_count()));
}

}  // namespace

PodFault PodScript::FaultOf(const core::v1::Container& container) const {
  if (fault != PodFault::kNone) return fault;
  const std::string_view reference = Cut(container.image(), '@').first;
  const std::string_view tag = Cut(reference.substr(reference.rfind('/') + 1), ':').second;
  for (const auto& [name, named] : kPodFaultNames) {
    if (tag.size() > name.size() && tag.ends_with(name) && tag[tag.size() - name.size() - 1] == '-') return named;
  }
  return PodFault::kNone;
}

PodScript ReadPodScript(const meta::v1::ObjectMeta& pod) { return ReadPodScript(pod, StringMap()); }

PodScript ReadPodScript(const meta::v1::ObjectMeta& pod, const StringMap& defaults) {
  PodScript script;
  ReadScriptLines(script, defaults, "the namespace's ");
  ReadScriptLines(script, pod.annotations(), "");
  std::sort(script.mistakes.begin(), script.mistakes.end());
  return script;
}

bool IsJobPod(const meta::v1::ObjectMeta& pod) {
  const meta::v1::OwnerReference* owner = ControllerOf(pod);
  return owner != nullptr && owner->kind() == "Job" && owner->api_version() == "batch/v1";
}

bool RunsToCompletion(const meta::v1::ObjectMeta& pod) {
  return IsJobPod(pod) || pod.annotations().contains(kHelmHookAnnotation);
}

Result<int64_t> ServiceLoad(const meta::v1::ObjectMeta& service) {
  const Result<int64_t> load = CheckedUsage(MilliValue(ValueOf(service.annotations(), "sim.skiff/load")));
  return load.ok() ? load : Fail(Reason::kBadRequest, "sim.skiff/load has no effect: it {}", load.error().message);
}

std::optional<metrics::v1beta1::PodMetrics> SimulatedUsage(const core::v1::Pod& pod, int64_t shared_milli_cpu,
                                                           Time now) {
  return SimulatedUsage(pod, ReadPodScript(pod.metadata()), shared_milli_cpu, now);
}

std::optional<metrics::v1beta1::PodMetrics> SimulatedUsage(const core::v1::Pod& pod, const PodScript& script,
                                                           int64_t shared_milli_cpu, Time now) {
  if (pod.status().phase() != "Running" || !script.metered) return std::nullopt;
  metrics::v1beta1::PodMetrics usage;
  *usage.mutable_timestamp() = Timestamp(now);
  usage.set_window("0s");
  for (const core::v1::Container& container : pod.spec().containers()) {
    const bool first = usage.containers().empty();
    metrics::v1beta1::ContainerMetrics& used = *usage.add_containers();
    used.set_name(container.name());
    (*used.mutable_usage())["cpu"].set_text(MilliQuantity(first ? script.milli_cpu + shared_milli_cpu : 0));
    (*used.mutable_usage())["memory"].set_text(BinaryQuantity(first ? script.memory_bytes : 0));
  }
  return usage;
}

std::string SimulatedLog(const core::v1::Pod& pod, bool timestamps) {
  const core::v1::PodStatus& status = pod.status();
  SimulatedLogLines lines;
  lines.emplace(TimeOf(status.has_start_time() ? status.start_time() : pod.metadata().creation_timestamp()),
                "this pod is simulated: no process runs, and these lines tell what the node did with it");
  for (const core::v1::ContainerStatus& container : status.init_container_statuses()) LogContainer(lines, container);
  for (const core::v1::ContainerStatus& container : status.container_statuses()) LogContainer(lines, container);
  for (const auto& container : status.ephemeral_container_statuses()) LogContainer(lines, container);
  for (const core::v1::PodCondition& condition : status.conditions()) {
    if (condition.type() != "Ready") continue;
    lines.emplace(TimeOf(condition.last_transition_time()),
                  condition.status() == "True" ? "the pod is ready" : "the pod is not ready");
  }
  std::string log;
  for (const auto& [time, text] : lines) {
    if (timestamps) log += FormatTime(time, 9) + ' ';
    log += Printable(text) + '\n';
  }
  return log;
}

}  // namespace skiff::api
