#pragma once

#include <string>
#include <string_view>

#include "api/conditions.h"
#include "e2e/tests/testing/workloads.h"
#include "proto/batch/v1/batch.pb.h"

// Ways to drive Jobs, in the namespace "default".
namespace skiff::e2e {

// A Job's spec in YAML, with these fields and with pods that exit by themselves.
inline std::string JobSpecOf(std::string_view fields, std::string_view exit_after = "1s", int exit_code = 0) {
  return fmt::format(
      "{{template: {{metadata: {{annotations: {{sim.skiff/exit-after: '{}', sim.skiff/exit-code: '{}', "
      "sim.skiff/stop-after: 2s}}}}, spec: {{restartPolicy: Never, containers: [{{name: app, image: a}}]}}}}, {}}}",
      exit_after, exit_code, fields);
}

inline void ApplyJob(harness::Cluster& cluster, std::string_view name, std::string_view spec) {
  cluster.Apply(fmt::format("{{apiVersion: batch/v1, kind: Job, metadata: {{name: {}}}, spec: {}}}", name, spec))
      .value();
}

// Reports a pod's end as its node would.
inline void EndJobPod(harness::Cluster& cluster, core::v1::Pod pod, const std::string& phase) {
  pod.mutable_status()->set_phase(phase);
  api::SetCondition(*pod.mutable_status()->mutable_conditions(), {"Ready", "False"}, cluster.clock().Now());
  cluster.pods().UpdateStatus(pod).value();
}

}  // namespace skiff::e2e
