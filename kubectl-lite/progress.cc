#include "kubectl-lite/progress.h"

#include <algorithm>
#include <functional>
#include <map>

#include "api/rollout/controller_revisions.h"
#include "api/rollout/workloads.h"
#include "base/text.h"
#include "kubectl-lite/output.h"

namespace skiff::lite {
namespace {

using core::v1::Pod;

template <typename Conditions>
const typename Conditions::value_type& ConditionNamed(const Conditions& conditions, std::string_view type) {
  for (const auto& condition : conditions) {
    if (condition.type() == type) return condition;
  }
  return Conditions::value_type::default_instance();
}

std::string WithDetail(const std::string& reason, const std::string& detail) {
  return detail.empty() ? reason : fmt::format("{} ({})", reason, detail);
}

void AwaitController(std::string_view kind, Progress& progress) {
  progress.summary = fmt::format("Waiting for {} spec update to be observed...", kind);
  progress.obstacles.push_back(
      {fmt::format("the {} controller has not acted on the latest change; is it paused, or not running?", kind), true});
}

void Summarize(const apps::v1::Deployment& deployment, Progress& progress) {
  const apps::v1::DeploymentStatus& status = deployment.status();
  const std::string& name = deployment.metadata().name();
  const auto waiting = [&](const std::string& what) {
    progress.summary = fmt::format("Waiting for deployment \"{}\" rollout to finish: {}...", name, what);
  };
  const bool rollback_due = deployment.spec().has_rollback_to() && !deployment.spec().paused();
  if (status.observed_generation() < deployment.metadata().generation() || rollback_due) {
    AwaitController("deployment", progress);
  } else if (ConditionNamed(status.conditions(), "Progressing").reason() == "ProgressDeadlineExceeded") {
    progress.state = Progress::State::kFailed;
    progress.summary = fmt::format("deployment \"{}\" exceeded its progress deadline", name);
  } else if (status.updated_replicas() < deployment.spec().replicas()) {
    waiting(fmt::format("{} out of {} new replicas have been updated", status.updated_replicas(),
                        deployment.spec().replicas()));
  } else if (status.replicas() > status.updated_replicas()) {
    waiting(fmt::format("{} old replicas are pending termination", status.replicas() - status.updated_replicas()));
  } else if (status.available_replicas() < status.updated_replicas()) {
    waiting(
        fmt::format("{} of {} updated replicas are available", status.available_replicas(), status.updated_replicas()));
  } else {
    progress.state = Progress::State::kDone;
    progress.summary = fmt::format("deployment \"{}\" successfully rolled out", name);
  }
}

void Summarize(const apps::v1::StatefulSet& set, Progress& progress) {
  const apps::v1::StatefulSetStatus& status = set.status();
  const bool partitioned = set.spec().update_strategy().has_rolling_update();
  const int32_t to_update = set.spec().replicas() - set.spec().update_strategy().rolling_update().partition();
  if (status.observed_generation() < set.metadata().generation()) {
    AwaitController("statefulset", progress);
  } else if (status.ready_replicas() < set.spec().replicas()) {
    progress.summary =
        fmt::format("Waiting for {} pods to be ready...", set.spec().replicas() - status.ready_replicas());
  } else if (partitioned && status.updated_replicas() < to_update) {
    progress.summary =
        fmt::format("Waiting for partitioned roll out to finish: {} out of {} new pods have been updated...",
                    status.updated_replicas(), to_update);
  } else if (partitioned) {
    progress.state = Progress::State::kDone;
    progress.summary =
        fmt::format("partitioned roll out complete: {} new pods have been updated...", status.updated_replicas());
  } else if (status.update_revision() != status.current_revision()) {
    progress.summary = fmt::format("waiting for statefulset rolling update to complete {} pods at revision {}...",
                                   status.updated_replicas(), status.update_revision());
  } else {
    progress.state = Progress::State::kDone;
    progress.summary = fmt::format("statefulset rolling update complete {} pods at revision {}...",
                                   status.current_replicas(), status.current_revision());
  }
}

void Summarize(const apps::v1::DaemonSet& set, Progress& progress) {
  const apps::v1::DaemonSetStatus& status = set.status();
  const int32_t wanted = status.desired_number_scheduled();
  const auto waiting = [&](const std::string& what) {
    progress.summary =
        fmt::format("Waiting for daemon set \"{}\" rollout to finish: {}...", set.metadata().name(), what);
  };
  if (status.observed_generation() < set.metadata().generation()) {
    AwaitController("daemon set", progress);
  } else if (status.updated_number_scheduled() < wanted) {
    waiting(fmt::format("{} out of {} new pods have been updated", status.updated_number_scheduled(), wanted));
  } else if (status.number_available() < wanted) {
    waiting(fmt::format("{} of {} updated pods are available", status.number_available(), wanted));
  } else {
    progress.state = Progress::State::kDone;
    progress.summary = fmt::format("daemon set \"{}\" successfully rolled out", set.metadata().name());
  }
}

std::optional<Obstacle> ContainerObstacle(const core::v1::ContainerStatus& container) {
  const auto& waiting = container.state().waiting();
  const auto& ended =
      container.state().has_terminated() ? container.state().terminated() : container.last_state().terminated();
  const std::string subject = fmt::format("container {} ({})", container.name(), container.image());
  if (waiting.reason() == "CrashLoopBackOff") {
    return Obstacle{fmt::format("{} is in CrashLoopBackOff, with exit code {}", subject, ended.exit_code())};
  }
  if (container.state().has_terminated() && ended.exit_code() != 0)
    return Obstacle{fmt::format("{} exited with code {}", subject, ended.exit_code())};
  if (waiting.reason().empty()) return std::nullopt;
  const bool starting = waiting.reason() == "ContainerCreating" || waiting.reason() == "PodInitializing";
  return Obstacle{fmt::format("{} is in {}", subject, WithDetail(waiting.reason(), waiting.message())), starting};
}

// Why a pod of the current revision is not available.
std::optional<Obstacle> NewPodObstacle(const Pod& pod, int32_t min_ready_seconds) {
  const core::v1::PodStatus& status = pod.status();
  if (status.phase() == "Failed" || status.phase() == "Succeeded") return std::nullopt;  // It has been replaced.
  if (pod.spec().node_name().empty()) {
    const auto& scheduled = ConditionNamed(status.conditions(), "PodScheduled");
    if (scheduled.status() == "False") return Obstacle{WithDetail(scheduled.reason(), scheduled.message())};
    return Obstacle{fmt::format("not bound to a node by {}", pod.spec().scheduler_name()), true};
  }
  for (const auto* containers : {&status.init_container_statuses(), &status.container_statuses()}) {
    for (const core::v1::ContainerStatus& container : *containers) {
      if (std::optional<Obstacle> obstacle = ContainerObstacle(container)) return obstacle;
    }
  }
  if (status.phase() != "Running") return Obstacle{fmt::format("not started by {}", pod.spec().node_name()), true};
  const auto& ready = ConditionNamed(status.conditions(), "Ready");
  if (ready.status() != "True") return Obstacle{WithDetail("running but not ready", ready.message()), true};
  if (min_ready_seconds > 0)
    return Obstacle{fmt::format("ready, and available only after minReadySeconds ({})", min_ready_seconds), true};
  return std::nullopt;
}

std::optional<Obstacle> StoppingPodObstacle(const Pod& pod) {
  const auto& finalizers = pod.metadata().finalizers();
  return Obstacle{WithDetail("still terminating",
                             finalizers.empty() ? "" : fmt::format("finalizers: {}", fmt::join(finalizers, ", "))),
                  true};
}

// Pods with the same trouble share a line.
void AddPodObstacles(int64_t revision, const std::vector<Pod>& pods,
                     const std::function<std::optional<Obstacle>(const Pod&)>& obstacle_of,
                     std::vector<Obstacle>& obstacles) {
  std::map<std::pair<std::string, bool>, std::vector<std::string_view>> troubles;
  for (const Pod& pod : pods) {
    if (const std::optional<Obstacle> obstacle = obstacle_of(pod))
      troubles[{obstacle->text, obstacle->passing}].push_back(pod.metadata().name());
  }
  for (const auto& [trouble, names] : troubles) {
    const std::string others = names.size() > 1 ? fmt::format(" and {} more", names.size() - 1) : "";
    obstacles.push_back(
        {fmt::format("revision {}, pod {}{}: {}", revision, names[0], others, trouble.first), trouble.second});
  }
}

void AddReplicaSetObstacles(const apps::v1::ReplicaSet& set, const RevisionProgress& revision,
                            const std::vector<Pod>& pods, std::vector<Obstacle>& obstacles) {
  const auto& failure = ConditionNamed(set.status().conditions(), "ReplicaFailure");
  if (failure.status() == "True") {
    obstacles.push_back(
        {fmt::format("revision {}: {}", revision.number, WithDetail(failure.reason(), failure.message()))});
  } else if (revision.pods != revision.wanted) {
    obstacles.push_back({fmt::format("revision {} has {} pods, not {}; is the replicaset controller paused?",
                                     revision.number, revision.pods, revision.wanted),
                         true});
  }
  const auto obstacle_of = [&](const Pod& pod) -> std::optional<Obstacle> {
    const meta::v1::OwnerReference* owner = api::ControllerOf(pod.metadata());
    if (owner == nullptr || owner->uid() != set.metadata().uid()) return std::nullopt;
    if (pod.metadata().has_deletion_timestamp()) return StoppingPodObstacle(pod);
    if (!revision.current || revision.available >= revision.pods) return std::nullopt;
    return NewPodObstacle(pod, set.spec().min_ready_seconds());
  };
  AddPodObstacles(revision.number, pods, obstacle_of, obstacles);
}

// A StatefulSet's pods are labelled with their revision's name, and a DaemonSet's with the hash that it ends in.
bool IsOfRevision(const Pod& pod, const api::Revision& revision) {
  const std::string_view label = api::ValueOf(pod.metadata().labels(), api::kControllerRevisionHashLabel);
  return revision.controller_revision == label || revision.controller_revision.ends_with(fmt::format("-{}", label));
}

int32_t PodsWantedBy(const apps::v1::StatefulSet& set) { return set.spec().replicas(); }
int32_t PodsWantedBy(const apps::v1::DaemonSet& set) { return set.status().desired_number_scheduled(); }

template <typename Set>
Result<Progress> AssessSet(const Set& set, const std::vector<api::Revision>& history, const std::vector<Pod>& pods) {
  if (set.spec().update_strategy().type() != "RollingUpdate")
    return Misuse("rollout status is only available for RollingUpdate strategy type");
  Progress progress;
  Summarize(set, progress);
  const bool observed = set.status().observed_generation() >= set.metadata().generation();
  const bool late = ConditionNamed(set.status().conditions(), "Progressing").reason() == "ProgressDeadlineExceeded";
  if (observed && late && progress.state != Progress::State::kDone) {
    progress.state = Progress::State::kFailed;
    progress.summary =
        fmt::format("{} \"{}\" exceeded its progress deadline", api::ResourceOf<Set>().singular, set.metadata().name());
  }
  for (auto revision = history.rbegin(); revision != history.rend(); ++revision) {
    RevisionProgress row = CountSetPods(*revision, pods);
    if (row.current) row.wanted = PodsWantedBy(set);
    if (row.current || row.pods > 0) progress.revisions.push_back(row);
    // An old pod that is not ready holds a set up as much as a new one does.
    const auto obstacle_of = [&](const Pod& pod) -> std::optional<Obstacle> {
      if (!IsOfRevision(pod, *revision)) return std::nullopt;
      if (pod.metadata().has_deletion_timestamp()) return StoppingPodObstacle(pod);
      return NewPodObstacle(pod, row.current ? set.spec().min_ready_seconds() : 0);
    };
    AddPodObstacles(row.number, pods, obstacle_of, progress.obstacles);
  }
  if (progress.obstacles.empty() && std::ssize(pods) < PodsWantedBy(set)) {
    progress.obstacles.push_back(
        {fmt::format("there are {} pods, not {}; `kubectl-lite describe` shows any that were refused", pods.size(),
                     PodsWantedBy(set)),
         true});
  }
  if (progress.state == Progress::State::kDone) progress.obstacles.clear();
  return progress;
}

std::string Repeated(std::string_view cell, int64_t count) {
  std::string text;
  for (; count > 0; --count) text += cell;
  return text;
}

}  // namespace

Progress AssessRollout(const client::Rollout& rollout, const std::vector<Pod>& pods) {
  Progress progress;
  Summarize(rollout.deployment, progress);
  if (rollout.deployment.spec().paused())
    progress.obstacles.push_back({"the rollout is paused; `kubectl-lite rollout resume` lets it go on"});
  const std::vector<api::Revision> history = rollout.History();
  for (auto revision = history.rbegin(); revision != history.rend(); ++revision) {
    for (const apps::v1::ReplicaSet& set : rollout.replica_sets) {
      if (set.metadata().name() != revision->replica_set) continue;
      const RevisionProgress row{revision->number,
                                 revision->current,
                                 set.spec().replicas(),
                                 set.status().replicas(),
                                 set.status().available_replicas(),
                                 ImagesOf(revision->pod_template)};
      if (row.current || row.wanted > 0 || row.pods > 0) progress.revisions.push_back(row);
      AddReplicaSetObstacles(set, row, pods, progress.obstacles);
    }
  }
  const auto& progressing = ConditionNamed(rollout.deployment.status().conditions(), "Progressing");
  if (progressing.reason() == "ReplicaSetCreateError") progress.obstacles.push_back({progressing.message()});
  if (progress.state == Progress::State::kDone) progress.obstacles.clear();
  return progress;
}

Result<Progress> AssessSetRollout(const api::ResourceId& resource, const client::WorkloadHistory& set,
                                  const std::vector<Pod>& pods) {
  if (resource == api::ResourceOf<apps::v1::StatefulSet>().id) {
    return AssessSet(api::Decode<apps::v1::StatefulSet>(*set.object), set.revisions, pods);
  }
  return AssessSet(api::Decode<apps::v1::DaemonSet>(*set.object), set.revisions, pods);
}

RevisionProgress CountSetPods(const api::Revision& revision, const std::vector<Pod>& pods) {
  RevisionProgress row{
      .number = revision.number, .current = revision.current, .images = ImagesOf(revision.pod_template)};
  for (const Pod& pod : pods) {
    if (pod.metadata().has_deletion_timestamp() || !IsOfRevision(pod, revision)) continue;
    row.wanted = ++row.pods;
    if (ConditionNamed(pod.status().conditions(), "Ready").status() == "True") ++row.available;
  }
  return row;
}

std::vector<std::string> ProgressBars(const Progress& progress) {
  constexpr int64_t kBarCells = 20;
  int64_t full = 1;
  for (const RevisionProgress& row : progress.revisions) full = std::max<int64_t>({full, row.wanted, row.pods});
  const auto cells = [&](int64_t count) { return (count * kBarCells + full - 1) / full; };
  Grid grid("  ");
  for (const RevisionProgress& row : progress.revisions) {
    const int64_t solid = cells(row.available);
    const int64_t begun = std::max(cells(row.pods), solid);
    grid.Add({fmt::format("revision {}", row.number), row.current ? "new" : "old",
              Repeated("█", solid) + Repeated("░", begun - solid) + Repeated("·", kBarCells - begun),
              fmt::format("{}/{} available", row.available, row.wanted), row.images});
  }
  const std::string text = grid.Take();
  std::vector<std::string> lines;
  for (const std::string_view line : Split(text, '\n')) {
    if (!line.empty()) lines.emplace_back(line);
  }
  return lines;
}

std::string ImagesOf(const core::v1::PodTemplateSpec& pod_template) {
  std::vector<std::string_view> images;
  for (const core::v1::Container& container : pod_template.spec().containers()) images.push_back(container.image());
  return fmt::format("{}", fmt::join(images, ","));
}

bool IsDeployment(const Object& object) { return object.resource->id == api::ResourceOf<apps::v1::Deployment>().id; }

Result<> RequireRevisions(const Object& object) {
  if (api::HasRevisions(object.resource->id)) return {};
  return Misuse("{} is not a Deployment, StatefulSet or DaemonSet", object.Name());
}

}  // namespace skiff::lite
