#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "client/request.h"

// The requests that the benchmark makes, with their bodies in JSON. Every pod is like a small web service's, with
// ports, variables, resources and a probe.
namespace skiff::bench {

inline const api::ResourceId kNamespaces{"", "v1", "namespaces"};
inline const api::ResourceId kNodes{"", "v1", "nodes"};
inline const api::ResourceId kPods{"", "v1", "pods"};
inline const api::ResourceId kServices{"", "v1", "services"};
inline const api::ResourceId kDeployments{"apps", "v1", "deployments"};
inline const api::ResourceId kCronJobs{"batch", "v1", "cronjobs"};
inline const api::ResourceId kAutoscalers{"autoscaling", "v2", "horizontalpodautoscalers"};

client::Request Creation(const api::ResourceId& resource, std::string namespace_name, std::string body);
client::Request PatchRequest(const api::ResourceId& resource, std::string namespace_name, std::string name,
                             std::string body);
client::Request NamespaceCreation(std::string_view name);

// No scheduler takes it, so that only the API server and its store are at work. `shard` is a label.
std::string UnscheduledPod(std::string_view name, size_t shard = 0);
std::string DeploymentManifest(std::string_view name, size_t replicas, std::string_view round = "0");
// A Service that spreads this much CPU over the Deployment's pods, and an autoscaler for them.
std::string LoadedService(std::string_view name, std::string_view cpu);
std::string AutoscalerManifest(std::string_view name);
std::string HourlyCronJob(std::string_view name, size_t minute);
std::string SimulatedNodeManifest(std::string_view name);

client::Request Relabelling(const api::ResourceId& resource, std::string namespace_name, std::string name,
                            size_t round);
// DeploymentManifest's image is version 1.
client::Request ImageChange(std::string namespace_name, std::string deployment, size_t version);

}  // namespace skiff::bench
