#include "e2e/tests/testing/workloads.h"

namespace skiff::e2e {
namespace {

TEST(Harness, AFailedNodesPodsMoveAndItsDaemonReturnsWithIt) {
  Options options = harness::Deterministic();
  options.nodes = 3;
  harness::Cluster cluster(options);
  cluster.deployments().Create(DeploymentOf("web", 3)).value();
  cluster
      .Apply(R"({apiVersion: apps/v1, kind: DaemonSet, metadata: {name: agent}, spec: {selector: {matchLabels: {a: b}},
        template: {metadata: {labels: {a: b}}, spec: {containers: [{name: a, image: a}]}}}})")
      .value();
  using Counts = std::pair<int, int>;
  const auto ready_after = [&](Duration wait) {
    cluster.controls().Advance(wait).value();
    return Counts(cluster.deployments().Get("web")->status().ready_replicas(),
                  cluster.daemon_sets().Get("agent")->status().number_ready());
  };
  EXPECT_EQ(ready_after(1s), Counts(3, 3));
  ASSERT_TRUE(Ok(cluster.FailNode("node-2")));
  EXPECT_EQ(ready_after(1min), Counts(2, 2));
  EXPECT_EQ(ready_after(5min), Counts(3, 2));
  ASSERT_TRUE(Ok(cluster.RecoverNode("node-2")));
  EXPECT_EQ(ready_after(1s), Counts(3, 3));
}

TEST(Harness, OnlyASimulatedNodeCanBeFailed) {
  harness::Cluster cluster;
  EXPECT_TRUE(cluster.FailNode("metal").Is(Reason::kNotFound));
  cluster.Apply("{apiVersion: v1, kind: Node, metadata: {name: metal}}").value();
  EXPECT_TRUE(cluster.FailNode("metal").Is(Reason::kBadRequest));
}

}  // namespace
}  // namespace skiff::e2e
