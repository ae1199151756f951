// What takes more than one write to show. Single writes are in testing/cases.txt.

#include <gmock/gmock.h>

#include "apiserver/testing/served_kinds.h"

namespace skiff::apiserver {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class BuiltinKindRules : public ServedKinds {
 protected:
  BuiltinKindRules() : ServedKinds("10.0.0.0/29") {}

  Result<api::Json> CreateService(std::string_view name, std::string_view spec = "ports: [{port: 80}]") {
    return Create("v1 services", fmt::format("{{metadata: {{name: {}}}, spec: {{{}}}}}", name, spec));
  }

  Result<api::Json> CreatePod(std::string_view name, std::string_view metadata = "") {
    return Create("v1 pods", fmt::format("{{spec: {{containers: [{{name: app, image: a}}]}}, "
                                         "metadata: {{name: {}, labels: {{app: web}}, {}}}}}",
                                         name, metadata));
  }

  void RunPod(const std::string& name, std::string_view metadata = "") {
    CreatePod(name, metadata).value();
    Bind(name).value();
    Patch("v1 pods " + name + " status",
          R"({"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}})")
        .value();
  }

  Result<api::Json> Bind(const std::string& name) {
    return Create("v1 pods " + name + " binding", "{target: {name: node-1}, metadata: {name: " + name + "}}");
  }

  std::string Evict(const std::string& name) {
    return Verdict(Create("v1 pods " + name + " eviction", "metadata: {name: " + name + "}"));
  }

  void ReportBudget(const std::string& fields) {
    Patch("policy/v1 poddisruptionbudgets web status", R"({"status": {"observedGeneration": 1, )" + fields + "}}")
        .value();
  }

  void CreateBudget(const std::string& amount) {
    Create("policy/v1 poddisruptionbudgets",
           "{metadata: {name: web}, spec: {selector: {matchLabels: {app: web}}, " + amount + "}}")
        .value();
  }
};

TEST_F(BuiltinKindRules, EveryClusterIpIsGivenOnceAndFreedWithItsService) {
  std::set<std::string> addresses = {At(Get("v1 services kubernetes"), "spec.clusterIP")};
  for (const char* name : {"a", "b", "c", "d", "e"}) addresses.insert(At(CreateService(name), "spec.clusterIP"));
  EXPECT_THAT(addresses, ElementsAre(R"("10.0.0.1")", R"("10.0.0.2")", R"("10.0.0.3")", R"("10.0.0.4")",
                                     R"("10.0.0.5")", R"("10.0.0.6")"));
  EXPECT_THAT(At(CreateService("f"), "spec"), HasSubstr("range is full"));
  const std::string freed = At(Delete("v1 services c"), "spec.clusterIP");
  EXPECT_EQ(At(CreateService("f"), "spec.clusterIP"), freed);
}

// Takes an address between another write's allocation and its commit.
class RivalService : public AdmissionPlugin {
 public:
  Result<> Validate(const Change& change) override {
    if (std::exchange(struck_, true)) return {};
    Call call{change.call.user, change.call.request};
    call.request.body = "{metadata: {name: rival}, spec: {type: NodePort, ports: [{port: 80, nodePort: 30080}]}}";
    SKIFF_TRY(change.registry.Perform(call));
    return {};
  }

 private:
  bool struck_ = false;
};

TEST_F(BuiltinKindRules, OfTwoConcurrentClaimsOnANodePortOneFails) {
  registry_.AddAdmission(std::make_shared<RivalService>());
  EXPECT_EQ(Verdict(CreateService("a", "type: NodePort, ports: [{port: 80, nodePort: 30080}]")),
            "spec.ports[0].nodePort=Invalid");
  EXPECT_EQ(Verdict(Get("v1 services rival")), "ok");
}

TEST_F(BuiltinKindRules, AnUpdateKeepsTheAddressesThatItLeavesOut) {
  const std::string spec = "type: NodePort, ports: [{name: t, port: 53}, {name: u, port: 53, protocol: UDP}]";
  const api::Json created = CreateService("a", spec).value();
  const api::JsonArray& ports = api::ArrayAt(created, "spec.ports");
  EXPECT_GE(api::IntegerAt(ports[0], "nodePort"), 30000);
  EXPECT_EQ(api::IntegerAt(ports[0], "nodePort"), api::IntegerAt(ports[1], "nodePort"));
  EXPECT_EQ(At(Update("v1 services a", "{metadata: {name: a}, spec: {" + spec + "}}"), "spec"), At(created, "spec"));
}

TEST_F(BuiltinKindRules, APodIsBoundOnceAndThenLingersWhenDeleted) {
  CreatePod("a").value();
  EXPECT_EQ(Verdict(Bind("a")), "ok");
  EXPECT_EQ(Verdict(Bind("a")), "Conflict");
  EXPECT_EQ(At(Get("v1 pods a"), "spec.nodeName"), R"("node-1")");
  EXPECT_THAT(At(Get("v1 pods a"), "status.conditions"), HasSubstr(R"("status":"True","type":"PodScheduled")"));
  EXPECT_EQ(At(Delete("v1 pods a"), "metadata.deletionGracePeriodSeconds"), "30");

  CreatePod("b").value();
  Delete("v1 pods b").value();
  EXPECT_EQ(Verdict(Get("v1 pods b")), "NotFound");
}

TEST_F(BuiltinKindRules, TheBindingsCollectionBindsToo) {
  CreatePod("a").value();
  EXPECT_EQ(Verdict(Create("v1 bindings", "{metadata: {name: a}, target: {kind: Pod}}")),
            "target.kind=NotSupported target.name=Required");
  Create("v1 bindings", "{metadata: {name: a}, target: {name: node-2}}").value();
  EXPECT_EQ(At(Get("v1 pods a"), "spec.nodeName"), R"("node-2")");
}

TEST_F(BuiltinKindRules, EvictionWaitsForABudgetsStatusAndThenSpendsIt) {
  RunPod("a");
  RunPod("b");
  CreateBudget("minAvailable: 0");
  EXPECT_EQ(Evict("a"), "TooManyRequests");
  ReportBudget(R"("disruptionsAllowed": 1)");
  dry_run_ = true;
  EXPECT_EQ(Evict("b"), "ok");
  dry_run_ = false;
  EXPECT_EQ(Verdict(Create("v1 pods b eviction", "{metadata: {name: b}, deleteOptions: {preconditions: {uid: x}}}")),
            "Conflict");
  EXPECT_THAT(At(Get("v1 pods b"), "status"), ::testing::Not(::testing::HasSubstr("DisruptionTarget")));

  EXPECT_EQ(Evict("a"), "ok");
  EXPECT_NE(At(Get("v1 pods a"), "metadata.deletionTimestamp"), "absent");
  EXPECT_THAT(At(Get("v1 pods a"), "status"), ::testing::HasSubstr("EvictionByEvictionAPI"));
  EXPECT_NE(At(Get("policy/v1 poddisruptionbudgets web"), "status.disruptedPods.a"), "absent");
  EXPECT_EQ(Evict("b"), "TooManyRequests");
  EXPECT_EQ(Evict("a"), "ok");
  EXPECT_EQ(Evict("absent"), "NotFound");
}

TEST_F(BuiltinKindRules, AnUnreadyPodIsEvictedForFreeUnlessItsBudgetIsBroken) {
  CreatePod("pending").value();
  for (const std::string name : {"a", "b"}) {
    RunPod(name);
    Patch("v1 pods " + name + " status", R"({"status": {"conditions": null}})").value();
  }
  CreateBudget("minAvailable: 1");
  ReportBudget(R"("desiredHealthy": 1, "currentHealthy": 0)");
  EXPECT_EQ(Evict("a"), "TooManyRequests");
  EXPECT_EQ(Evict("pending"), "ok");
  ReportBudget(R"("currentHealthy": 1)");
  EXPECT_EQ(Evict("a"), "ok");
  ReportBudget(R"("currentHealthy": 0)");
  Patch("policy/v1 poddisruptionbudgets web", R"({"spec": {"unhealthyPodEvictionPolicy": "AlwaysAllow"}})").value();
  EXPECT_EQ(Evict("b"), "ok");
  EXPECT_EQ(At(Get("policy/v1 poddisruptionbudgets web"), "status.disruptedPods"), "absent");
}

TEST_F(BuiltinKindRules, OnlyFinalizeReleasesANamespace) {
  const api::Json created = Create("v1 namespaces", "metadata: {generateName: a-}").value();
  const std::string name(api::TextAt(created, "metadata.name"));
  EXPECT_EQ(At(created, "metadata.labels"), R"({"kubernetes.io/metadata.name":")" + name + R"("})");
  EXPECT_EQ(At(Delete("v1 namespaces " + name), "status.phase"), R"("Terminating")");
  EXPECT_EQ(At(Update("v1 namespaces " + name, "metadata: {name: " + name + "}"), "spec.finalizers"),
            R"(["kubernetes"])");
  Update("v1 namespaces " + name + " finalize", "metadata: {name: " + name + "}").value();
  EXPECT_EQ(Verdict(Get("v1 namespaces " + name)), "NotFound");
}

TEST_F(BuiltinKindRules, AnAutoscalerSurvivesAWriteThroughV1) {
  const api::Json created = Create("autoscaling/v2 horizontalpodautoscalers", R"(
metadata: {name: a}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  maxReplicas: 3
  behavior: {scaleDown: {stabilizationWindowSeconds: 5}}
  metrics:
  - {type: Pods, pods: {metric: {name: p, selector: {matchLabels: {a: b}}}, target: {type: AverageValue, averageValue: 1}}}
  - {type: External, external: {metric: {name: e, selector: {matchLabels: {c: d}}}, target: {type: Value, value: 2}}}
  - {type: Object, object: {describedObject: {kind: K, name: o}, metric: {name: o}, target: {type: AverageValue, averageValue: 3}}}
  - {type: ContainerResource, containerResource: {name: cpu, container: c, target: {type: Utilization, averageUtilization: 4}}}
  - {type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}}
)")
                                .value();
  const api::Json reported =
      Patch("autoscaling/v2 horizontalpodautoscalers a status", R"({"status": {"desiredReplicas": 2,
      "conditions": [{"type": "AbleToScale", "status": "True"}],
      "currentMetrics": [{"type": "Resource", "resource": {"name": "cpu", "current": {"averageUtilization": 7}}}]}})")
          .value();

  const auto v1 = Patch("autoscaling/v1 horizontalpodautoscalers a", R"({"metadata": {"labels": {"a": "b"}}})");
  EXPECT_EQ(At(v1, "spec.targetCPUUtilizationPercentage"), "50");
  EXPECT_EQ(At(v1, "status.currentCPUUtilizationPercentage"), "7");
  const auto v2 = Get("autoscaling/v2 horizontalpodautoscalers a");
  EXPECT_EQ(At(v2, "metadata.labels.a"), R"("b")");
  EXPECT_EQ(At(v2, "metadata.annotations"), "absent");
  EXPECT_EQ(At(v2, "spec"), At(created, "spec"));
  EXPECT_EQ(At(v2, "status"), At(reported, "status"));
  EXPECT_EQ(Verdict(Patch("autoscaling/v1 horizontalpodautoscalers a",
                          R"({"metadata": {"annotations": {"autoscaling.alpha.kubernetes.io/metrics": "["}}})")),
            "metadata.annotations=Invalid");
}

TEST_F(BuiltinKindRules, AnEventIsOneObjectInBothApis) {
  const api::Json made =
      Create("events.k8s.io/v1 events",
             "{metadata: {name: a}, regarding: {name: w}, related: {name: r}, note: fine, "
             "reason: Synced, type: Normal, action: Sync, eventTime: '2030-01-02T03:04:05.000006Z', "
             "reportingController: c, "
             "reportingInstance: i, series: {count: 2, lastObservedTime: '2030-01-02T03:04:06.000000Z'}}")
          .value();
  const auto core = Get("v1 events a");
  for (const auto& [old_name, new_name] : {std::pair{"involvedObject", "regarding"},
                                           {"message", "note"},
                                           {"reportingComponent", "reportingController"},
                                           {"series", "series"},
                                           {"eventTime", "eventTime"},
                                           {"related", "related"}}) {
    EXPECT_NE(At(core, old_name), "absent");
    EXPECT_EQ(At(core, old_name), At(made, new_name));
  }
  Patch("v1 events a", R"({"count": 3})").value();
  EXPECT_EQ(At(Get("events.k8s.io/v1 events a"), "deprecatedCount"), "3");
}

TEST_F(BuiltinKindRules, AJobSelectsItsPodsByItsUid) {
  const api::Json job =
      Create(
          "batch/v1 jobs",
          "{metadata: {name: a}, spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}}}")
          .value();
  EXPECT_THAT(warnings_, ElementsAre());
  EXPECT_EQ(At(job, "spec.selector.matchLabels"),
            R"({"batch.kubernetes.io/controller-uid":)" + At(job, "metadata.uid") + "}");
  EXPECT_EQ(At(job, "metadata.labels"), At(job, "spec.template.metadata.labels"));
  EXPECT_EQ(Verdict(Patch("batch/v1 jobs a", R"({"spec": {"template": {"spec": {"hostname": "a"}}}})")),
            "spec.template=Invalid");
}

TEST_F(BuiltinKindRules, ARepeatedVariableDrawsAWarning) {
  Create("v1 pods",
         "{metadata: {name: a}, spec: {containers: [{name: a, image: a, env: [{name: A}, {name: B}, {name: A}]}]}}")
      .value();
  EXPECT_THAT(warnings_, ElementsAre(HasSubstr(R"(spec.containers[0].env[2]: hides previous definition of "A")")));
}

TEST_F(BuiltinKindRules, AConfigMapHoldsAMebibyteAndNoMore) {
  const auto holding = [&](size_t bytes) {
    return Verdict(
        Create("v1 configmaps", "{metadata: {generateName: a}, data: {k: " + std::string(bytes, 'x') + "}}"));
  };
  EXPECT_EQ(holding(1 << 20), "ok");
  EXPECT_EQ(holding((1 << 20) + 1), "[]=TooLong");
}

}  // namespace
}  // namespace skiff::apiserver
