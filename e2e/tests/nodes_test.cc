// Nodes that fail, go away and are drained, on the cluster's clock.

#include <map>

#include "api/conditions.h"
#include "e2e/tests/testing/matchers.h"
#include "e2e/tests/testing/sets.h"
#include "proto/policy/v1/policy.pb.h"

namespace skiff::e2e {
namespace {

// Starts with three nodes, and a pod of the Deployment "web" on each.
class NodesTest : public ::testing::Test {
 protected:
  NodesTest() {
    cluster_.deployments().Create(DeploymentOf("web", 3)).value();
    Advance(0s);
  }

  static Options ThreeNodes() {
    Options options = harness::Deterministic();
    options.nodes = 3;
    return options;
  }

  void Advance(Duration by) { cluster_.controls().Advance(by).value(); }
  void PatchNode(const std::string& name, const std::string& patch) { cluster_.nodes().Patch(name, patch).value(); }
  void SetFault(const std::string& node, std::string_view fault) {
    PatchNode(node, fmt::format(R"({{"metadata":{{"annotations":{{"sim.skiff/fault":"{}"}}}}}})", fault));
  }
  int ReadyReplicas() { return cluster_.deployments().Get("web")->status().ready_replicas(); }

  std::vector<std::string> TaintsOf(const std::string& name) {
    const core::v1::Node node = cluster_.nodes().Get(name).value();
    std::vector<std::string> taints;
    for (const core::v1::Taint& taint : node.spec().taints())
      taints.push_back(taint.key().substr(taint.key().find('/') + 1) + ":" + taint.effect());
    return taints;
  }

  std::vector<core::v1::Pod> PodsOn(std::string_view node) {
    std::vector<core::v1::Pod> pods = cluster_.pods().List().value();
    std::erase_if(pods, [&](const core::v1::Pod& pod) { return pod.spec().node_name() != node; });
    return pods;
  }

  Result<client::Response> Evict(const core::v1::Pod& pod) {
    policy::v1::Eviction eviction;
    eviction.mutable_metadata()->set_name(pod.metadata().name());
    return cluster_.client().Do(
        cluster_.pods().Carrying(client::Verb::kCreate, pod.metadata().name(), "eviction", eviction));
  }

  harness::Cluster cluster_{ThreeNodes()};
};

TEST_F(NodesTest, HealthyNodesWriteNothingHoweverFarTheClockGoes) {
  const std::string before = cluster_.controls().History({})->resource_version();
  Advance(59min);  // Events expire after that.
  EXPECT_EQ(cluster_.controls().History({})->resource_version(), before);
  Advance(24h * 365);
  EXPECT_EQ(ReadyReplicas(), 3);
  for (const char* node : {"node-1", "node-2", "node-3"}) EXPECT_THAT(PodsOn(node), SizeIs(1));
}

TEST_F(NodesTest, AFailedNodeLosesItsPodsOnKubernetesTimers) {
  SetFault("node-2", "down");
  Advance(49s);
  EXPECT_THAT(TaintsOf("node-2"), IsEmpty());
  Advance(1s);
  EXPECT_THAT(TaintsOf("node-2"), ElementsAre("unreachable:NoSchedule", "unreachable:NoExecute"));
  Advance(299s);
  EXPECT_EQ(ReadyReplicas(), 2);
  Advance(1s);
  EXPECT_EQ(ReadyReplicas(), 3);

  Advance(1h);
  const core::v1::Pod stranded = PodsOn("node-2").at(0);
  EXPECT_TRUE(stranded.metadata().has_deletion_timestamp());
  EXPECT_TRUE(api::Holds(stranded.status().conditions(), "DisruptionTarget"));
  SetFault("node-2", "");
  Advance(0s);
  EXPECT_THAT(TaintsOf("node-2"), IsEmpty());
  EXPECT_THAT(PodsOn("node-2"), IsEmpty());
}

TEST_F(NodesTest, EachOutageHasTheWholeToleration) {
  const std::string name = PodsOn("node-3").at(0).metadata().name();
  for (int outage = 0; outage < 2; ++outage) {
    SetFault("node-3", "down");
    Advance(5min);
    EXPECT_EQ(ReadyReplicas(), 2);
    SetFault("node-3", "");
    Advance(0s);
    EXPECT_EQ(ReadyReplicas(), 3);
  }
  Advance(1h);
  EXPECT_EQ(PodsOn("node-3").at(0).metadata().name(), name);
}

TEST_F(NodesTest, NothingIsEvictedUntilSomeNodeIsReady) {
  for (const char* node : {"node-1", "node-2", "node-3"}) SetFault(node, "down");
  Advance(1h);
  EXPECT_THAT(TaintsOf("node-1"), ElementsAre("unreachable:NoSchedule"));
  EXPECT_THAT(cluster_.pods().List().value(), SizeIs(3));
  SetFault("node-3", "");
  Advance(5min);
  EXPECT_THAT(PodsOn("node-3"), SizeIs(3));
}

TEST_F(NodesTest, AStatefulSetMovesOnlyOnceItsNodeIsDeclaredOutOfService) {
  auto set = WebSet<apps::v1::StatefulSet>();
  *set.mutable_spec()->add_volume_claim_templates() = ClaimTemplateOf("data");
  cluster_.stateful_sets().Create(set).value();
  Advance(0s);
  const std::string node = cluster_.pods().Get("web-1")->spec().node_name();
  const std::string volume = cluster_.claims().Get("data-web-1")->spec().volume_name();
  ASSERT_NE(volume, "");
  SetFault(node, "down");
  Advance(1h);
  EXPECT_EQ(cluster_.stateful_sets().Get("web")->status().ready_replicas(), 2);
  PatchNode(node, R"({"spec":{"taints":[{"key":"node.kubernetes.io/out-of-service","effect":"NoExecute"}]}})");
  Advance(0s);
  EXPECT_THAT(PodsOn(node), IsEmpty());
  EXPECT_EQ(cluster_.stateful_sets().Get("web")->status().ready_replicas(), 3);
  EXPECT_EQ(cluster_.claims().Get("data-web-1")->spec().volume_name(), volume);
}

TEST_F(NodesTest, ADeletedNodeTakesItsPodsWithItUnlessItComesBack) {
  cluster_.Apply("{apiVersion: v1, kind: Node, metadata: {name: extra, annotations: {sim.skiff/node: 'true'}}}")
      .value();
  Advance(0s);
  cluster_.deployments().Scale("web", 4).value();
  Advance(0s);
  const std::string kept = PodsOn("node-1").at(0).metadata().name();
  for (const char* node : {"extra", "node-1"}) cluster_.nodes().Delete(node).value();
  Advance(39s);
  EXPECT_THAT(PodsOn("extra"), SizeIs(1));
  Advance(1s);
  EXPECT_THAT(PodsOn("extra"), IsEmpty());
  EXPECT_TRUE(Ok(cluster_.pods().Get(kept)));
  EXPECT_EQ(ReadyReplicas(), 4);
}

TEST_F(NodesTest, AnyOtherNodeMustRenewItsLeaseAndItsKubeletHasTheLastWordOnPods) {
  core::v1::Node node;
  node.mutable_metadata()->set_name("real");
  api::SetCondition(*node.mutable_status()->mutable_conditions(), {"Ready", "True"}, cluster_.clock().Now());
  cluster_.nodes().Create(node).value();
  cluster_
      .Apply(
          "{apiVersion: v1, kind: Pod, metadata: {name: guest}, spec: {nodeName: real, containers: [{name: a, image: "
          "a}]}}")
      .value();
  const auto report_ready = [&] {
    core::v1::Pod pod = cluster_.pods().Get("guest").value();
    api::SetCondition(*pod.mutable_status()->mutable_conditions(), {"Ready", "True"}, cluster_.clock().Now());
    cluster_.pods().UpdateStatus(pod).value();
  };
  const auto is_ready = [&] { return api::Holds(cluster_.pods().Get("guest")->status().conditions(), "Ready"); };
  report_ready();
  for (int renewal = 0; renewal < 3; ++renewal) {
    cluster_
        .Apply(fmt::format("{{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {{name: real, namespace: "
                           "kube-node-lease}}, spec: {{renewTime: '{}'}}}}",
                           FormatTime(cluster_.clock().Now(), 6)))
        .value();
    Advance(40s);
    EXPECT_TRUE(is_ready());
  }
  Advance(10s);
  EXPECT_THAT(TaintsOf("real"), SizeIs(2));
  EXPECT_FALSE(is_ready());
  report_ready();
  Advance(0s);
  EXPECT_TRUE(is_ready());
}

TEST_F(NodesTest, ADrainMovesPodsAsFastAsTheirBudgetAllows) {
  cluster_
      .Apply(
          "{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: web}, spec: {minAvailable: 2, selector: "
          "{matchLabels: {app: web}}}}")
      .value();
  cluster_
      .Apply("{apiVersion: v1, kind: Namespace, metadata: {name: default, annotations: {sim.skiff/ready-after: 10s}}}")
      .value();
  for (const char* node : {"node-1", "node-2"}) PatchNode(node, R"({"spec":{"unschedulable":true}})");
  Advance(0s);
  EXPECT_THAT(TaintsOf("node-1"), ElementsAre("unschedulable:NoSchedule"));
  EXPECT_TRUE(Ok(Evict(PodsOn("node-1").at(0))));
  Advance(9s);
  EXPECT_TRUE(Evict(PodsOn("node-2").at(0)).Is(Reason::kTooManyRequests));
  Advance(1s);
  EXPECT_TRUE(Ok(Evict(PodsOn("node-2").at(0))));
  Advance(10s);
  EXPECT_THAT(PodsOn("node-3"), SizeIs(3));
  EXPECT_EQ(ReadyReplicas(), 3);
}

TEST_F(NodesTest, AddressesStayUniqueAcrossARestart) {
  cluster_.RestartControllers();
  cluster_.deployments().Scale("web", 9).value();
  Advance(0s);
  std::map<std::string, int> holders;
  const std::vector<core::v1::Pod> pods = cluster_.pods().List().value();
  for (const core::v1::Pod& pod : pods) ++holders[pod.status().pod_ip()];
  EXPECT_THAT(holders, SizeIs(9));
}

}  // namespace
}  // namespace skiff::e2e
