// What `describe` says of the kinds that make pods.

#include <map>

#include "kubectl-lite/description.h"

namespace skiff::lite {
namespace {

using api::Json;

void DescribeDeployment(Description& description, const Json& deployment) {
  const auto count = [&](std::string_view path) { return api::IntegerAt(deployment, path); };
  DescribeSelector(description, deployment);
  description.Add("Replicas",
                  fmt::format("{} desired | {} updated | {} total | {} available | {} unavailable",
                              count("spec.replicas"), count("status.updatedReplicas"), count("status.replicas"),
                              count("status.availableReplicas"), count("status.unavailableReplicas")));
  description.AddAt("StrategyType", deployment, "spec.strategy.type");
  description.Add("MinReadySeconds", ValueAt(deployment, "spec.minReadySeconds", "0"));
  if (const Json* rolling = api::Find(deployment, "spec.strategy.rollingUpdate")) {
    description.Add("RollingUpdateStrategy",
                    fmt::format("{} max unavailable, {} max surge", ValueAt(*rolling, "maxUnavailable"),
                                ValueAt(*rolling, "maxSurge")));
  }
  description.AddAt("Paused", deployment, "spec.paused");
  if (api::Find(deployment, "spec.rollbackTo"))
    description.Add("Pending Rollback", ValueAt(deployment, "spec.rollbackTo"));
  DescribePodTemplate(description, PartAt(deployment, "spec.template"));
  DescribeConditions(description, deployment);
}

void DescribeReplicas(Description& description, const Json& set) {
  const auto count = [&](std::string_view path) { return api::IntegerAt(set, path); };
  description.Add("Replicas", fmt::format("{} current / {} desired", count("status.replicas"), count("spec.replicas")));
  description.Add("Pods Status", fmt::format("{} ready / {} available", count("status.readyReplicas"),
                                             count("status.availableReplicas")));
  DescribePodTemplate(description, PartAt(set, "spec.template"));
  DescribeConditions(description, set);
}

void DescribeReplicaSet(Description& description, const Json& set) {
  DescribeSelector(description, set);
  DescribeReplicas(description, set);
}

void DescribeReplicationController(Description& description, const Json& controller) {
  description.AddPairs("Selector", controller, "spec.selector");
  DescribeReplicas(description, controller);
}

void DescribeStatefulSet(Description& description, const Json& set) {
  const auto count = [&](std::string_view path) { return api::IntegerAt(set, path); };
  DescribeSelector(description, set);
  description.Add("Replicas", fmt::format("{} desired | {} updated | {} total | {} available", count("spec.replicas"),
                                          count("status.updatedReplicas"), count("status.replicas"),
                                          count("status.availableReplicas")));
  description.AddAt("First Ordinal", set, "spec.ordinals.start");
  description.Add("Service", api::TextAt(set, "spec.serviceName"));
  description.AddAt("Pod Management Policy", set, "spec.podManagementPolicy");
  description.AddAt("Update Strategy", set, "spec.updateStrategy.type");
  description.AddAt("Partition", set, "spec.updateStrategy.rollingUpdate.partition");
  description.AddAt("MinReadySeconds", set, "spec.minReadySeconds");
  description.AddAt("Current Revision", set, "status.currentRevision");
  description.AddAt("Update Revision", set, "status.updateRevision");
  DescribePodTemplate(description, PartAt(set, "spec.template"));
  if (api::Find(set, "status.conditions")) DescribeConditions(description, set);
  const api::JsonArray& claims = api::ArrayAt(set, "spec.volumeClaimTemplates");
  if (claims.empty()) return description.Add("Volume Claims", "");
  description.Add("Claim Retention", fmt::format("{} when deleted, {} when scaled",
                                                 ValueAt(set, "spec.persistentVolumeClaimRetentionPolicy.whenDeleted"),
                                                 ValueAt(set, "spec.persistentVolumeClaimRetentionPolicy.whenScaled")));
  const Description::Section section(description, "Volume Claims");
  for (const Json& claim : claims) {
    const Description::Section one(description, api::TextAt(claim, "metadata.name"));
    description.Add("StorageClass", ValueAt(claim, "spec.storageClassName", "<default>"));
    description.AddAt("Capacity", claim, "spec.resources.requests.storage");
    description.AddAt("Access Modes", claim, "spec.accessModes");
  }
}

void DescribeDaemonSet(Description& description, const Json& set) {
  DescribeSelector(description, set);
  description.AddPairs("Node-Selector", set, "spec.template.spec.nodeSelector");
  description.Add("Desired Number of Nodes Scheduled", ValueAt(set, "status.desiredNumberScheduled", "0"));
  description.Add("Current Number of Nodes Scheduled", ValueAt(set, "status.currentNumberScheduled", "0"));
  description.Add("Number of Nodes Scheduled with Up-to-date Pods", ValueAt(set, "status.updatedNumberScheduled", "0"));
  description.Add("Number of Nodes Scheduled with Available Pods", ValueAt(set, "status.numberAvailable", "0"));
  description.Add("Number of Nodes Misscheduled", ValueAt(set, "status.numberMisscheduled", "0"));
  description.AddAt("Update Strategy", set, "spec.updateStrategy.type");
  if (const Json* rolling = api::Find(set, "spec.updateStrategy.rollingUpdate")) {
    description.Add("RollingUpdateStrategy",
                    fmt::format("{} max unavailable, {} max surge", ValueAt(*rolling, "maxUnavailable"),
                                ValueAt(*rolling, "maxSurge")));
  }
  DescribePodTemplate(description, PartAt(set, "spec.template"));
  if (api::Find(set, "status.conditions")) DescribeConditions(description, set);
}

// Of a Job, or of a CronJob's template for one.
void DescribeJobSpec(Description& description, const Json& spec) {
  description.Add("Parallelism", ValueAt(spec, "parallelism", "<unset>"));
  description.Add("Completions", ValueAt(spec, "completions", "<unset>"));
  for (const std::string_view field :
       {"completionMode", "backoffLimit", "backoffLimitPerIndex", "maxFailedIndexes", "activeDeadlineSeconds",
        "ttlSecondsAfterFinished", "podReplacementPolicy", "podFailurePolicy", "successPolicy", "managedBy"}) {
    description.AddAt(field == "ttlSecondsAfterFinished" ? "TTL Seconds After Finished" : LabelForKey(field), spec,
                      field);
  }
}

void DescribeJob(Description& description, const Json& job) {
  const auto count = [&](std::string_view path) { return api::IntegerAt(job, path); };
  DescribeSelector(description, job);
  DescribeJobSpec(description, PartAt(job, "spec"));
  description.AddAt("Suspend", job, "spec.suspend");
  description.AddAt("Start Time", job, "status.startTime");
  description.AddAt("Completed At", job, "status.completionTime");
  description.Add("Pods Statuses",
                  fmt::format("{} Active ({} Ready) / {} Succeeded / {} Failed", count("status.active"),
                              count("status.ready"), count("status.succeeded"), count("status.failed")));
  description.AddAt("Completed Indexes", job, "status.completedIndexes");
  description.AddAt("Failed Indexes", job, "status.failedIndexes");
  DescribePodTemplate(description, PartAt(job, "spec.template"));
  DescribeConditions(description, job);
}

void DescribeCronJob(Description& description, const Json& cron) {
  description.AddAt("Schedule", cron, "spec.schedule");
  description.AddAt("Time Zone", cron, "spec.timeZone");
  description.AddAt("Concurrency Policy", cron, "spec.concurrencyPolicy");
  description.AddAt("Suspend", cron, "spec.suspend");
  description.AddAt("Successful Job History Limit", cron, "spec.successfulJobsHistoryLimit");
  description.AddAt("Failed Job History Limit", cron, "spec.failedJobsHistoryLimit");
  description.Add("Starting Deadline Seconds", ValueAt(cron, "spec.startingDeadlineSeconds", "<unset>"));
  DescribeJobSpec(description, PartAt(cron, "spec.jobTemplate.spec"));
  DescribePodTemplate(description, PartAt(cron, "spec.jobTemplate.spec.template"));
  description.Add("Last Schedule Time", ValueAt(cron, "status.lastScheduleTime", "<unset>"));
  description.AddAt("Last Successful Time", cron, "status.lastSuccessfulTime");
  description.Add("Active Jobs", LinesFor(cron, "status.active", [](const Json& job) { return ValueAt(job, "name"); }));
}

}  // namespace

bool DescribeWorkload(Description& description, const api::Resource& resource, const Json& object) {
  static const std::map<std::string, void (*)(Description&, const Json&)> describers = {
      {"deployments.apps", DescribeDeployment},
      {"replicasets.apps", DescribeReplicaSet},
      {"replicationcontrollers", DescribeReplicationController},
      {"statefulsets.apps", DescribeStatefulSet},
      {"daemonsets.apps", DescribeDaemonSet},
      {"jobs.batch", DescribeJob},
      {"cronjobs.batch", DescribeCronJob},
  };
  const auto found = describers.find(resource.id.Qualified());
  if (found != describers.end()) found->second(description, object);
  return found != describers.end();
}

}  // namespace skiff::lite
