#pragma once

#include <string>
#include <string_view>

#include "e2e/harness/cluster.h"
#include "proto/policy/v1/policy.pb.h"

namespace skiff::e2e {

// A Deployment, ReplicaSet, StatefulSet or ReplicationController whose pods are labelled app=NAME.
inline void ApplyReplicas(harness::Cluster& cluster, std::string_view kind, std::string_view name, int replicas,
                          std::string_view pod_annotations = "") {
  const bool oldest = kind == "ReplicationController";
  const std::string labels = fmt::format("{{app: {}}}", name);
  cluster
      .Apply(fmt::format(
          "{{apiVersion: {}, kind: {}, metadata: {{name: {}}}, spec: {{replicas: {}, selector: {}, template: {{"
          "metadata: {{labels: {}, annotations: {{{}}}}}, spec: {{containers: [{{name: app, image: 'app:1'}}]}}}}}}}}",
          oldest ? "v1" : "apps/v1", kind, name, replicas, oldest ? labels : "{matchLabels: " + labels + "}", labels,
          pod_annotations))
      .value();
}

// Over the pods labelled app=NAME.
inline void ApplyBudget(harness::Cluster& cluster, std::string_view name, std::string_view amount) {
  cluster
      .Apply(fmt::format("{{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {{name: {0}}}, "
                         "spec: {{selector: {{matchLabels: {{app: {0}}}}}, {1}}}}}",
                         name, amount))
      .value();
}

inline Result<client::Response> EvictPod(harness::Cluster& cluster, const std::string& name) {
  policy::v1::Eviction eviction;
  eviction.mutable_metadata()->set_name(name);
  return cluster.client().Do(cluster.pods().Carrying(client::Verb::kCreate, name, "eviction", eviction));
}

}  // namespace skiff::e2e
