// Absurd counts, and writes that keep failing: what the user is told, and that it can be put right.

#include "e2e/tests/testing/command_line.h"
#include "e2e/tests/testing/matchers.h"
#include "skiff/manager_options.h"

namespace skiff::e2e {
namespace {

class MistakesTest : public CommandLineTest {
 protected:
  MistakesTest()
      : CommandLineTest([] {
          Options options = harness::Deterministic();
          options.max_replicas = 6;
          return options;
        }()) {}

  void Apply(std::string_view type, std::string_view spec,
             std::string_view annotations = "sim.skiff/exit-after: never") {
    const auto [version, kind] = Cut(type, ' ');
    Lite("apply -f -", fmt::format(R"({{apiVersion: {}, kind: {}, metadata: {{name: web}}, spec: {{{}, template: {{
        metadata: {{labels: {{app: web}}, annotations: {{{}}}}}, spec: {{restartPolicy: {},
        containers: [{{name: app, image: 'app:1', resources: {{requests: {{cpu: 10m}}}}}}]}}}}}}}})",
                                   version, kind, spec, annotations, kind == "Job" ? "Never" : "Always"));
  }

  std::string Failure(const std::string& kind) {
    return Lite("get " + kind + " web -o jsonpath={.status.conditions[?(@.type==\"ReplicaFailure\")].message}");
  }
  size_t Pods() { return cluster_.pods().List()->size(); }
};

TEST_F(MistakesTest, AWorkloadThatWantsTooManyPodsSaysSoAndCanBeCorrected) {
  for (const auto& [type, spec] : std::vector<std::pair<std::string, std::string>>{
           {"apps/v1 Deployment", "selector: {matchLabels: {app: web}}, replicas: "},
           {"apps/v1 ReplicaSet", "selector: {matchLabels: {app: web}}, replicas: "},
           {"apps/v1 StatefulSet", "selector: {matchLabels: {app: web}}, replicas: "},
           {"v1 ReplicationController", "replicas: "},
           {"batch/v1 Job", "completions: 2000000000, parallelism: "}}) {
    SCOPED_TRACE(type);
    const std::string kind = Lower(Cut(type, ' ').second);
    Apply(type, spec + "2");
    Apply(type, spec + "2000000000");
    EXPECT_EQ(Failure(kind),
              "2000000000 pods are wanted, and skiff's limit for one workload is 6; --max-replicas raises it");
    EXPECT_EQ(Pods(), 2U);
    Apply(type, spec + "6");
    EXPECT_EQ(Failure(kind), "");
    EXPECT_EQ(Pods(), 6U);
    Lite("delete " + kind + " web --wait=false");
  }
}

TEST_F(MistakesTest, ALargePodCountsAsSeveral) {
  Apply("v1 ReplicationController", "replicas: 3", "padding: " + std::string(70000, 'x'));
  EXPECT_THAT(Failure("replicationcontroller"), HasSubstr("with such large pods is 2;"));
  EXPECT_EQ(Pods(), 0U);
}

TEST_F(MistakesTest, ClaimTemplatesMakeAPodLarger) {
  std::string claims;
  for (int i = 0; i < 8; ++i) {
    claims += fmt::format("{{metadata: {{name: c{}}}, spec: {}}},", i,
                          "{accessModes: [ReadWriteOnce], resources: {requests: {storage: 1}}}");
  }
  Apply("apps/v1 StatefulSet",
        "selector: {matchLabels: {app: web}}, replicas: 4, volumeClaimTemplates: [" + claims + "]");
  EXPECT_THAT(Failure("statefulset"), HasSubstr("with such large pods is 3;"));
}

TEST_F(MistakesTest, AJobsEndedPodsCountTowardTheLimit) {
  Apply("batch/v1 Job", "completions: 2000000000", "sim.skiff/exit-after: 1s");
  Lite("clock advance 1m");
  EXPECT_THAT(Failure("job"), HasSubstr("2000000000 pods are wanted"));
  EXPECT_EQ(Pods(), 6U);
}

TEST_F(MistakesTest, AnAutoscalerStopsAtTheLimit) {
  Apply("apps/v1 Deployment", "selector: {matchLabels: {app: web}}", "sim.skiff/cpu: 20m");
  Lite("autoscale deployment web --max=2000000000 --cpu-percent=100");
  Lite("clock advance 10m");
  EXPECT_THAT(Failure("deployment"), HasSubstr("--max-replicas"));
  EXPECT_LE(Pods(), 6U);
}

TEST_F(MistakesTest, AnAbsurdSurgeMakesNoMorePodsThanAreWanted) {
  Apply("apps/v1 Deployment",
        "selector: {matchLabels: {app: web}}, replicas: 2, strategy: {rollingUpdate: {maxSurge: 2000000000}}");
  Lite("set image deployment/web app=app:2-never-ready");
  Lite("scale deployment web --replicas=3");  // In mid-rollout, that shares the surge out among the ReplicaSets.
  EXPECT_LE(Pods(), 12U);
  Lite("set image deployment/web app=app:3");
  EXPECT_EQ(Pods(), 3U);
  EXPECT_EQ(Failure("deployment"), "");
}

TEST_F(MistakesTest, AnAbsurdCountOfNodesIsRefused) {
  EXPECT_THAT(ManagerOptionsFor({.nodes = 2000000000}).error().message, HasSubstr("from 1 to 5000"));
}

TEST_F(MistakesTest, WhyShowsTheWritesThatKeepFailing) {
  Lite("fault add error --user=replicaset-controller");
  Lite("create deployment web --image=app:1");
  Lite("clock advance 1s");
  EXPECT_THAT(Lite("why deployment/web"),
              HasSubstr("a write failed: replicaset-controller cannot create pods in default: injected fault"));
  Lite("fault clear");
  Lite("fault add error --resource=pods");
  Lite("clock advance 1m");
  EXPECT_THAT(Lite("why deployment/web"), HasSubstr("a write failed: Error creating: injected fault"));
}

}  // namespace
}  // namespace skiff::e2e
