#include "e2e/lab/scenario.h"

namespace skiff::lab {
namespace {

Verdict PlayAutoscalerMeanwhile(Run& run) {
  run.Release({"app:1", "app:2"});
  harness::Cluster& cluster = run.cluster();
  cluster
      .Apply(R"(
apiVersion: v1
kind: Service
metadata: {name: web, annotations: {sim.skiff/load: 250m}}
spec: {selector: {app: web}, ports: [{port: 80}]})")
      .value();
  cluster.controls().Pause("autoscaler").value();
  cluster
      .Apply(R"(
apiVersion: autoscaling/v1
kind: HorizontalPodAutoscaler
metadata: {name: web}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  maxReplicas: 5
  targetCPUUtilizationPercentage: 50)")
      .value();
  run.ControllerPass();

  int64_t decided = 0;
  run.Meanwhile({[&] {
    cluster.controls().Step("autoscaler").value();
    decided = run.Replicas();
  }});
  std::ignore = run.RollBack();
  run.Finish();
  const bool kept = run.Replicas() == decided;
  return {kept && run.SettledOn("app:1"), run.Serving(), kept ? 0 : 1};
}

const Registered kAutoscalerMeanwhile(
    {50, "autoscaler", "Autoscaler acting meanwhile",
     "The autoscaler goes from 3 replicas to 5 around the rollback. Good: app:1 runs, at the autoscaler's count.",
     PlayAutoscalerMeanwhile});

}  // namespace
}  // namespace skiff::lab
