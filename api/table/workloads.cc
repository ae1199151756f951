#include "api/table/layout.h"
#include "base/text.h"
#include "proto/apps/v1/deployment.pb.h"
#include "proto/apps/v1/sets.pb.h"
#include "proto/autoscaling/v1/autoscaling.pb.h"
#include "proto/autoscaling/v2/autoscaling.pb.h"
#include "proto/batch/v1/batch.pb.h"
#include "proto/core/v1/replication_controller.pb.h"
#include "proto/policy/v1/policy.pb.h"

namespace skiff::api {
namespace {

// Adds CONTAINERS and IMAGES, and SELECTOR if there is one.
JsonArray WithTemplateCells(JsonArray cells, const core::v1::PodTemplateSpec& pod, std::string_view selector = "") {
  cells.emplace_back(JoinedCell(pod.spec().containers(), &core::v1::Container::name));
  cells.emplace_back(JoinedCell(pod.spec().containers(), &core::v1::Container::image));
  if (!selector.empty()) cells.emplace_back(selector);
  return cells;
}

JsonArray WithWorkloadCells(JsonArray cells, const auto& spec) {
  return WithTemplateCells(std::move(cells), spec.template_(), SelectorCell(spec.selector()));
}

std::string ReadyOfWanted(const auto& workload) {
  return fmt::format("{}/{}", workload.status().ready_replicas(), workload.spec().replicas());
}

JsonArray ReplicaCountCells(const auto& set, Time now) {
  return {set.metadata().name(), set.spec().replicas(), set.status().replicas(), set.status().ready_replicas(),
          AgeCell(set, now)};
}

JsonArray DeploymentCells(const apps::v1::Deployment& deployment, Time now) {
  return WithWorkloadCells(
      {deployment.metadata().name(), ReadyOfWanted(deployment), deployment.status().updated_replicas(),
       deployment.status().available_replicas(), AgeCell(deployment, now)},
      deployment.spec());
}

JsonArray DaemonSetCells(const apps::v1::DaemonSet& set, Time now) {
  const apps::v1::DaemonSetStatus& status = set.status();
  return WithWorkloadCells({set.metadata().name(), status.desired_number_scheduled(), status.current_number_scheduled(),
                            status.number_ready(), status.updated_number_scheduled(), status.number_available(),
                            LabelsCell(set.spec().template_().spec().node_selector()), AgeCell(set, now)},
                           set.spec());
}

JsonArray ControllerRevisionCells(const apps::v1::ControllerRevision& revision, Time now) {
  std::string controller = "<none>";
  if (const meta::v1::OwnerReference* owner = ControllerOf(revision.metadata())) {
    const auto [group, version] = Cut(owner->api_version(), '/');
    controller =
        fmt::format("{}{}/{}", Lower(owner->kind()), version.empty() ? "" : fmt::format(".{}", group), owner->name());
  }
  return {revision.metadata().name(), controller, revision.revision(), AgeCell(revision, now)};
}

std::string_view JobStatusCell(const batch::v1::Job& job) {
  for (const std::string_view type : {"Complete", "Failed"}) {
    if (ConditionHolds(job.status(), type)) return type;
  }
  if (job.metadata().has_deletion_timestamp()) return "Terminating";
  for (const std::string_view type : {"Suspended", "FailureTarget", "SuccessCriteriaMet"}) {
    if (ConditionHolds(job.status(), type)) return type;
  }
  return "Running";
}

JsonArray JobCells(const batch::v1::Job& job, Time now) {
  const batch::v1::JobSpec& spec = job.spec();
  const batch::v1::JobStatus& status = job.status();
  std::string completions = fmt::format("{}/{}", status.succeeded(), spec.has_completions() ? spec.completions() : 1);
  if (!spec.has_completions() && spec.parallelism() > 1) completions += fmt::format(" of {}", spec.parallelism());
  const Time end = status.has_completion_time() ? TimeOf(status.completion_time()) : now;
  return WithWorkloadCells({job.metadata().name(), JobStatusCell(job), completions,
                            status.has_start_time() ? TimeSince(status.start_time(), end) : "", AgeCell(job, now)},
                           spec);
}

JsonArray CronJobCells(const batch::v1::CronJob& cron, Time now) {
  const batch::v1::CronJobStatus& status = cron.status();
  return WithWorkloadCells(
      {cron.metadata().name(), cron.spec().schedule(), CellOr(cron.spec().time_zone()),
       cron.spec().suspend() ? "True" : "False", status.active_size(),
       status.has_last_schedule_time() ? TimeSince(status.last_schedule_time(), now) : "<none>", AgeCell(cron, now)},
      cron.spec().job_template().spec());
}

// "current/target", in the target's terms.
std::string MetricProgress(const autoscaling::v2::MetricValueStatus& current,
                           const autoscaling::v2::MetricTarget& target) {
  const auto pair = [](std::string_view now, std::string_view wanted) {
    return fmt::format("{}/{}", CellOr(now, "<unknown>"), wanted);
  };
  if (target.has_average_value()) return pair(current.average_value().text(), target.average_value().text());
  if (target.has_value()) return pair(current.value().text(), target.value().text());
  return pair(current.has_average_utilization() ? fmt::format("{}%", current.average_utilization()) : "",
              fmt::format("{}%", target.average_utilization()));
}

std::string MetricCell(const autoscaling::v2::MetricSpec& metric, const autoscaling::v2::MetricStatus& status) {
  const auto of_resource = [](const auto& source, const auto& seen) {
    return source.name() + ": " + MetricProgress(seen.current(), source.target());
  };
  const auto of_whole = [](const auto& source, const auto& seen) {
    return MetricProgress(seen.current(), source.target()) + (source.target().has_average_value() ? " (avg)" : "");
  };
  if (metric.has_resource()) return of_resource(metric.resource(), status.resource());
  if (metric.has_container_resource()) return of_resource(metric.container_resource(), status.container_resource());
  if (metric.has_object()) return of_whole(metric.object(), status.object());
  if (metric.has_external()) return of_whole(metric.external(), status.external());
  return MetricProgress(status.pods().current(), metric.pods().target());
}

std::string TargetsCell(const autoscaling::v2::HorizontalPodAutoscaler& autoscaler) {
  constexpr int kMaxShown = 2;
  const auto& metrics = autoscaler.spec().metrics();
  const auto& current = autoscaler.status().current_metrics();
  std::string text;
  for (int i = 0; i < std::min(metrics.size(), kMaxShown); ++i) {
    text += (i > 0 ? ", " : "") +
            MetricCell(metrics[i], i < current.size() ? current[i] : autoscaling::v2::MetricStatus::default_instance());
  }
  return metrics.size() > kMaxShown ? fmt::format("{} + {} more...", text, metrics.size() - kMaxShown) : CellOr(text);
}

std::string TargetsCell(const autoscaling::v1::HorizontalPodAutoscaler& autoscaler) {
  if (!autoscaler.spec().has_target_cpu_utilization_percentage()) return "<see autoscaling/v2>";
  const auto& status = autoscaler.status();
  return fmt::format("cpu: {}/{}%",
                     status.has_current_cpu_utilization_percentage()
                         ? fmt::format("{}%", status.current_cpu_utilization_percentage())
                         : "<unknown>",
                     autoscaler.spec().target_cpu_utilization_percentage());
}

template <typename T>
TableLayout AutoscalerLayout() {
  return LayoutOf<T>("Name,Reference,Targets,MinPods,MaxPods,Replicas,Age", [](const T& autoscaler, Time now) {
    const auto& spec = autoscaler.spec();
    return JsonArray{
        autoscaler.metadata().name(), spec.scale_target_ref().kind() + '/' + spec.scale_target_ref().name(),
        TargetsCell(autoscaler),      std::to_string(spec.min_replicas()),
        spec.max_replicas(),          autoscaler.status().current_replicas(),
        AgeCell(autoscaler, now)};
  });
}

JsonArray DisruptionBudgetCells(const policy::v1::PodDisruptionBudget& budget, Time now) {
  const auto amount = [](bool set, const meta::v1::IntOrString& value) {
    return !set ? "N/A" : (value.type() == 0 ? std::to_string(value.int_val()) : value.str_val());
  };
  const policy::v1::PodDisruptionBudgetSpec& spec = budget.spec();
  return {budget.metadata().name(), amount(spec.has_min_available(), spec.min_available()),
          amount(spec.has_max_unavailable(), spec.max_unavailable()), budget.status().disruptions_allowed(),
          AgeCell(budget, now)};
}

}  // namespace

void AddWorkloadLayouts(std::vector<TableLayout>& layouts) {
  constexpr std::string_view kReplicaCounts =
      "Name,Desired:integer,Current:integer,Ready:integer,Age,Containers*,Images*,Selector*";
  layouts.insert(
      layouts.end(),
      {
          LayoutOf<apps::v1::Deployment>("Name,Ready,Up-to-date,Available,Age,Containers*,Images*,Selector*",
                                         DeploymentCells),
          LayoutOf<apps::v1::ReplicaSet>(
              kReplicaCounts,
              [](const auto& set, Time now) { return WithWorkloadCells(ReplicaCountCells(set, now), set.spec()); }),
          LayoutOf<core::v1::ReplicationController>(kReplicaCounts,
                                                    [](const auto& set, Time now) {
                                                      return WithTemplateCells(ReplicaCountCells(set, now),
                                                                               set.spec().template_(),
                                                                               LabelsCell(set.spec().selector()));
                                                    }),
          LayoutOf<apps::v1::StatefulSet>("Name,Ready,Age,Containers*,Images*",
                                          [](const auto& set, Time now) {
                                            return WithTemplateCells(
                                                {set.metadata().name(), ReadyOfWanted(set), AgeCell(set, now)},
                                                set.spec().template_());
                                          }),
          LayoutOf<apps::v1::DaemonSet>(
              "Name,Desired:integer,Current:integer,Ready:integer,Up-to-date:integer,Available:integer,"
              "Node Selector,Age,Containers*,Images*,Selector*",
              DaemonSetCells),
          LayoutOf<apps::v1::ControllerRevision>("Name,Controller,Revision,Age", ControllerRevisionCells),
          LayoutOf<core::v1::PodTemplate>("Name,Containers,Images,Pod Labels",
                                          [](const auto& object, Time /*now*/) {
                                            return WithTemplateCells(
                                                JsonArray(1, Json(object.metadata().name())), object.template_(),
                                                LabelsCell(object.template_().metadata().labels()));
                                          }),
          LayoutOf<batch::v1::Job>("Name,Status,Completions,Duration,Age,Containers*,Images*,Selector*", JobCells),
          LayoutOf<batch::v1::CronJob>(
              "Name,Schedule,Timezone,Suspend:boolean,Active:integer,Last Schedule,Age,Containers*,Images*,Selector*",
              CronJobCells),
          AutoscalerLayout<autoscaling::v2::HorizontalPodAutoscaler>(),
          AutoscalerLayout<autoscaling::v1::HorizontalPodAutoscaler>(),
          LayoutOf<policy::v1::PodDisruptionBudget>(
              "Name,Min Available,Max Unavailable,Allowed Disruptions:integer,Age", DisruptionBudgetCells),
      });
}

}  // namespace skiff::api
