#include "e2e/bench/manifests.h"

#include <fmt/format.h>

#include <utility>

namespace skiff::bench {
namespace {

constexpr std::string_view kBenchContainers = R"("containers":[{"name":"web","image":"example.com/web:1",
"ports":[{"name":"http","containerPort":8080}],
"env":[{"name":"MODE","value":"production"},{"name":"POD","valueFrom":{"fieldRef":{"fieldPath":"metadata.name"}}}],
"resources":{"requests":{"cpu":"100m","memory":"64Mi"},"limits":{"memory":"128Mi"}},
"readinessProbe":{"httpGet":{"path":"/ready","port":"http"}}}])";

}  // namespace

client::Request PatchRequest(const api::ResourceId& resource, std::string namespace_name, std::string name,
                             std::string body) {
  return {.verb = client::Verb::kPatch,
          .resource = resource,
          .namespace_name = std::move(namespace_name),
          .name = std::move(name),
          .format = client::BodyFormat::kStrategicPatch,
          .body = std::move(body)};
}

client::Request Creation(const api::ResourceId& resource, std::string namespace_name, std::string body) {
  return {.verb = client::Verb::kCreate,
          .resource = resource,
          .namespace_name = std::move(namespace_name),
          .format = client::BodyFormat::kJson,
          .body = std::move(body)};
}

client::Request NamespaceCreation(std::string_view name) {
  return Creation(kNamespaces, "",
                  fmt::format(R"({{"apiVersion":"v1","kind":"Namespace","metadata":{{"name":"{}"}}}})", name));
}

std::string UnscheduledPod(std::string_view name, size_t shard) {
  return fmt::format(R"({{"apiVersion":"v1","kind":"Pod","metadata":{{"name":"{}",
"labels":{{"app":"loose","shard":"{}"}}}},"spec":{{"schedulerName":"none",{}}}}})",
                     name, shard, kBenchContainers);
}

std::string DeploymentManifest(std::string_view name, size_t replicas, std::string_view round) {
  return fmt::format(
      R"({{"apiVersion":"apps/v1","kind":"Deployment","metadata":{{"name":"{0}","labels":{{"round":"{1}"}}}},
"spec":{{"replicas":{2},"selector":{{"matchLabels":{{"app":"{0}"}}}},
"template":{{"metadata":{{"labels":{{"app":"{0}"}}}},"spec":{{{3}}}}}}}}})",
      name, round, replicas, kBenchContainers);
}

std::string LoadedService(std::string_view name, std::string_view cpu) {
  return fmt::format(
      R"({{"apiVersion":"v1","kind":"Service","metadata":{{"name":"{0}","annotations":{{"sim.skiff/load":"{1}"}}}},
"spec":{{"selector":{{"app":"{0}"}},"ports":[{{"port":80}}]}}}})",
      name, cpu);
}

std::string AutoscalerManifest(std::string_view name) {
  return fmt::format(R"({{"apiVersion":"autoscaling/v2","kind":"HorizontalPodAutoscaler","metadata":{{"name":"{0}"}},
"spec":{{"scaleTargetRef":{{"apiVersion":"apps/v1","kind":"Deployment","name":"{0}"}},"maxReplicas":20}}}})",
                     name);
}

std::string HourlyCronJob(std::string_view name, size_t minute) {
  return fmt::format(R"({{"apiVersion":"batch/v1","kind":"CronJob","metadata":{{"name":"{}"}},
"spec":{{"schedule":"{} * * * *","jobTemplate":{{"spec":{{"template":{{"spec":{{"restartPolicy":"Never",{}}}}}}}}}}}}})",
                     name, minute, kBenchContainers);
}

std::string SimulatedNodeManifest(std::string_view name) {
  return fmt::format(
      R"({{"apiVersion":"v1","kind":"Node","metadata":{{"name":"{}","annotations":{{"sim.skiff/node":"true"}}}}}})",
      name);
}

client::Request Relabelling(const api::ResourceId& resource, std::string namespace_name, std::string name,
                            size_t round) {
  return PatchRequest(resource, std::move(namespace_name), std::move(name),
                      fmt::format(R"({{"metadata":{{"labels":{{"round":"r{}"}}}}}})", round));
}

client::Request ImageChange(std::string namespace_name, std::string deployment, size_t version) {
  return PatchRequest(
      kDeployments, std::move(namespace_name), std::move(deployment),
      fmt::format(
          R"({{"spec":{{"template":{{"spec":{{"containers":[{{"name":"web","image":"example.com/web:{}"}}]}}}}}}}})",
          version));
}

}  // namespace skiff::bench
