#include <set>

#include "api/table/layout.h"
#include "proto/core/v1/pod.pb.h"

namespace skiff::api {
namespace {

struct RestartTally {
  int64_t count = 0;
  meta::v1::Time latest;

  void Add(const core::v1::ContainerStatus& container) {
    count += container.restart_count();
    const meta::v1::Time& ended = container.last_state().terminated().finished_at();
    if (ended.seconds() > latest.seconds()) latest = ended;
  }

  std::string Cell(Time now) const {
    return count == 0 || latest.seconds() == 0 ? std::to_string(count)
                                               : fmt::format("{} ({} ago)", count, TimeSince(latest, now));
  }
};

// The READY, STATUS and RESTARTS of a pod.
struct PodSummary {
  int ready = 0;
  int total = 0;
  std::string status;
  RestartTally restarts;
};

std::string TerminationText(const core::v1::ContainerStateTerminated& end) {
  if (!end.reason().empty()) return end.reason();
  return end.signal() != 0 ? fmt::format("Signal:{}", end.signal()) : fmt::format("ExitCode:{}", end.exit_code());
}

// True while an init container holds the pod up. Those that keep running count as ordinary containers.
bool SummarizeInitContainers(const core::v1::Pod& pod, PodSummary& summary, RestartTally& sidecar_restarts) {
  const auto& declared = pod.spec().init_containers();
  std::set<std::string_view> sidecars;
  for (const core::v1::Container& container : declared) {
    if (container.restart_policy() == "Always") sidecars.insert(container.name());
  }
  summary.total += static_cast<int>(sidecars.size());
  for (int i = 0; i < pod.status().init_container_statuses_size(); ++i) {
    const core::v1::ContainerStatus& container = pod.status().init_container_statuses(i);
    const bool sidecar = sidecars.contains(container.name());
    summary.restarts.Add(container);
    if (sidecar) sidecar_restarts.Add(container);
    const core::v1::ContainerState& state = container.state();
    if (state.has_terminated() && state.terminated().exit_code() == 0) continue;
    if (sidecar && container.started()) {
      summary.ready += container.ready() ? 1 : 0;
      continue;
    }
    const std::string& waiting = state.waiting().reason();
    if (state.has_terminated()) {
      summary.status = "Init:" + TerminationText(state.terminated());
    } else {
      summary.status = waiting.empty() || waiting == "PodInitializing" ? fmt::format("Init:{}/{}", i, declared.size())
                                                                       : "Init:" + waiting;
    }
    return true;
  }
  return false;
}

// The first container that is in trouble names the pod's status.
void SummarizeContainers(const core::v1::PodStatus& status, PodSummary& summary) {
  bool running = false;
  std::string failure;
  for (auto container = status.container_statuses().rbegin(); container != status.container_statuses().rend();
       ++container) {
    summary.restarts.Add(*container);
    const core::v1::ContainerState& state = container->state();
    if (!state.waiting().reason().empty()) {
      summary.status = state.waiting().reason();
    } else if (state.has_terminated()) {
      summary.status = TerminationText(state.terminated());
      if (state.terminated().exit_code() != 0) failure = summary.status;
    } else if (container->ready() && state.has_running()) {
      running = true;
      ++summary.ready;
    }
  }
  if (summary.status != "Completed") return;
  if (running && ConditionHolds(status, "Ready")) {
    summary.status = "Running";
  } else if (running || !failure.empty()) {
    summary.status = CellOr(failure, "NotReady");
  }
}

PodSummary SummarizePod(const core::v1::Pod& pod) {
  const core::v1::PodStatus& status = pod.status();
  PodSummary summary{.total = pod.spec().containers_size(), .status = CellOr(status.reason(), status.phase())};
  const auto* scheduled = ConditionOfType(status, "PodScheduled");
  if (scheduled != nullptr && scheduled->reason() == "SchedulingGated") summary.status = "SchedulingGated";
  RestartTally sidecar_restarts;
  if (!SummarizeInitContainers(pod, summary, sidecar_restarts) || ConditionHolds(status, "Initialized")) {
    summary.restarts = sidecar_restarts;
    SummarizeContainers(status, summary);
  }
  if (pod.metadata().has_deletion_timestamp() && status.phase() != "Succeeded" && status.phase() != "Failed")
    summary.status = "Terminating";
  return summary;
}

JsonArray PodCells(const core::v1::Pod& pod, Time now) {
  const PodSummary summary = SummarizePod(pod);
  const auto& gates = pod.spec().readiness_gates();
  const auto open = std::ranges::count_if(
      gates, [&](const auto& gate) { return ConditionHolds(pod.status(), gate.condition_type()); });
  return {pod.metadata().name(),
          fmt::format("{}/{}", summary.ready, summary.total),
          summary.status,
          summary.restarts.Cell(now),
          AgeCell(pod, now),
          CellOr(pod.status().pod_ip()),
          CellOr(pod.spec().node_name()),
          CellOr(pod.status().nominated_node_name()),
          gates.empty() ? "<none>" : fmt::format("{}/{}", open, gates.size())};
}

}  // namespace

void AddPodLayout(std::vector<TableLayout>& layouts) {
  layouts.push_back(
      LayoutOf<core::v1::Pod>("Name,Ready,Status,Restarts,Age,IP*,Node*,Nominated Node*,Readiness Gates*", PodCells));
}

}  // namespace skiff::api
