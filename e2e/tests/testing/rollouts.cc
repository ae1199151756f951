#include "e2e/tests/testing/rollouts.h"

#include <utility>

#include "api/rollout/revisions.h"
#include "proto/core/v1/event.pb.h"

namespace skiff::e2e {
namespace {

Result<client::Response> UndoByClient(harness::Cluster& cluster, const apps::v1::DeploymentRollback& rollback) {
  apps::v1::Deployment deployment = SKIFF_TRY(cluster.deployments().Get(rollback.name()));
  const std::vector<apps::v1::ReplicaSet> sets = SKIFF_TRY(cluster.replica_sets().List());
  const api::Revision target =
      SKIFF_TRY(api::PickRollbackTarget(api::RevisionHistory(deployment, sets), rollback.rollback_to()));
  api::RestoreRevision(deployment, target, rollback.updated_annotations());
  for (const auto& [key, value] : target.annotations) {
    if (api::IsBookkeeping(key)) (*deployment.mutable_metadata()->mutable_annotations())[key] = value;
  }
  client::Request request = cluster.deployments().Carrying(client::Verb::kUpdate, rollback.name(), "", deployment);
  request.field_manager = "kubectl";
  return cluster.client().Do(std::move(request));
}

Result<client::Response> UndoBySpecField(harness::Cluster& cluster, const apps::v1::DeploymentRollback& rollback) {
  apps::v1::Deployment deployment = SKIFF_TRY(cluster.deployments().Get(rollback.name()));
  apps::v1::RollbackConfig& field = *deployment.mutable_spec()->mutable_rollback_to();
  field = rollback.rollback_to();
  *field.mutable_updated_annotations() = rollback.updated_annotations();
  return cluster.client().Do(cluster.deployments().Carrying(client::Verb::kUpdate, rollback.name(), "", deployment));
}

}  // namespace

std::string UndoDesignName(const ::testing::TestParamInfo<UndoDesign>& design) {
  return std::array{"Subresource", "SpecField", "SubresourceDeferred", "Client"}[static_cast<size_t>(design.param)];
}

apps::v1::DeploymentRollback RollbackRequestFor(const std::string& name, int64_t revision, bool last_healthy) {
  apps::v1::DeploymentRollback rollback;
  rollback.set_name(name);
  rollback.mutable_rollback_to()->set_revision(revision);
  rollback.mutable_rollback_to()->set_last_healthy(last_healthy);
  return rollback;
}

Result<client::Response> PostRollback(harness::Cluster& cluster, const apps::v1::DeploymentRollback& rollback,
                                      bool dry_run) {
  client::Request request =
      cluster.deployments().Carrying(client::Verb::kCreate, rollback.name(), "rollback", rollback);
  request.dry_run = dry_run;
  return cluster.client().Do(std::move(request));
}

Result<client::Response> UndoBy(UndoDesign design, harness::Cluster& cluster,
                                const apps::v1::DeploymentRollback& rollback) {
  if (design == UndoDesign::kClient) return UndoByClient(cluster, rollback);
  if (design == UndoDesign::kSpecField) return UndoBySpecField(cluster, rollback);
  apps::v1::DeploymentRollback in_mode = rollback;
  if (design == UndoDesign::kSubresourceDeferred) in_mode.set_mode("Deferred");
  return PostRollback(cluster, in_mode);
}

const std::string& FirstImageOf(const core::v1::PodSpec& spec) { return spec.containers(0).image(); }

std::string ImageWantedBy(harness::Cluster& cluster, const std::string& name) {
  return FirstImageOf(cluster.deployments().Get(name)->spec().template_().spec());
}

std::map<std::string, int> ReplicaSetSizes(harness::Cluster& cluster) {
  std::map<std::string, int> sizes;
  for (const apps::v1::ReplicaSet& set : cluster.replica_sets().List().value()) {
    sizes[FirstImageOf(set.spec().template_().spec())] += set.spec().replicas();
  }
  return sizes;
}

std::map<std::string, int> ServingImages(harness::Cluster& cluster) {
  std::map<std::string, int> images;
  for (const core::v1::Pod& pod : cluster.pods().List().value()) {
    if (pod.metadata().has_deletion_timestamp() || pod.status().phase() != "Running") continue;
    for (const core::v1::PodCondition& condition : pod.status().conditions()) {
      if (condition.type() == "Ready" && condition.status() == "True") ++images[FirstImageOf(pod.spec())];
    }
  }
  return images;
}

std::map<int64_t, std::string> RevisionImages(harness::Cluster& cluster) {
  std::map<int64_t, std::string> images;
  for (const apps::v1::ReplicaSet& set : cluster.replica_sets().List().value()) {
    images[api::RevisionOf(set.metadata())] += FirstImageOf(set.spec().template_().spec());
  }
  return images;
}

std::string ProgressingReason(harness::Cluster& cluster, const std::string& name) {
  const apps::v1::Deployment deployment = cluster.deployments().Get(name).value();
  for (const apps::v1::DeploymentCondition& condition : deployment.status().conditions()) {
    if (condition.type() == "Progressing") return condition.reason();
  }
  return "";
}

std::vector<std::string> EventMessages(harness::Cluster& cluster, std::string_view reason) {
  std::vector<std::string> messages;
  for (const core::v1::Event& event : cluster.Objects<core::v1::Event>().List().value()) {
    if (event.reason() == reason) messages.push_back(event.message());
  }
  return messages;
}

void ReleaseInTurn(harness::Cluster& cluster, apps::v1::Deployment deployment, const std::vector<std::string>& later) {
  const auto set_cause = [&] {
    (*deployment.mutable_metadata()->mutable_annotations())[api::kChangeCauseAnnotation] =
        "ship " + FirstImageOf(deployment.spec().template_().spec());
  };
  set_cause();
  cluster.deployments().Create(deployment).value();
  cluster.controls().Settle().value();
  for (const std::string& image : later) {
    deployment = cluster.deployments().Get(deployment.metadata().name()).value();
    deployment.mutable_spec()->mutable_template_()->mutable_spec()->mutable_containers(0)->set_image(image);
    set_cause();
    cluster.deployments().Update(deployment).value();
    cluster.controls().Settle().value();
  }
}

void AutoscaleUnderLoad(harness::Cluster& cluster, const std::string& name, int most, std::string_view load) {
  SetServiceLoad(cluster, name, load);
  constexpr std::string_view kAutoscaler = R"(
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: {0}
spec:
  scaleTargetRef: {{apiVersion: apps/v1, kind: Deployment, name: {0}}}
  maxReplicas: {1}
  metrics:
  - type: Resource
    resource:
      name: cpu
      target: {{type: Utilization, averageUtilization: 50}}
)";
  cluster.Apply(fmt::format(kAutoscaler, name, most)).value();
}

void SetServiceLoad(harness::Cluster& cluster, const std::string& name, std::string_view load) {
  constexpr std::string_view kService = R"(
apiVersion: v1
kind: Service
metadata:
  name: {0}
  annotations: {{sim.skiff/load: "{1}"}}
spec:
  selector: {{app: {0}}}
  ports: [{{port: 80}}]
)";
  cluster.Apply(fmt::format(kService, name, load)).value();
}

apps::v1::Deployment Metered(apps::v1::Deployment deployment) {
  core::v1::Container& container =
      *deployment.mutable_spec()->mutable_template_()->mutable_spec()->mutable_containers(0);
  (*container.mutable_resources()->mutable_requests())["cpu"].set_text("100m");
  return deployment;
}

}  // namespace skiff::e2e
