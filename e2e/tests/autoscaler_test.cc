// An autoscaler at rest leaves out its passes, which must make no difference but to the cost.

#include <gmock/gmock.h>

#include "base/random.h"
#include "e2e/tests/testing/rollouts.h"
#include "e2e/tests/testing/simulation_seeds.h"
#include "proto/core/v1/service.pb.h"

namespace skiff::e2e {
namespace {

using namespace std::chrono_literals;

class IdleAutoscalerTest : public ::testing::Test {
 protected:
  IdleAutoscalerTest() { Autoscale(cluster_); }

  static void Autoscale(harness::Cluster& cluster) {
    ReleaseInTurn(cluster, Metered(DeploymentOf("web", 1)));
    AutoscaleUnderLoad(cluster, "web", 10, "200m");
    cluster.controls().Advance(1h, 1min).value();
  }

  static int ReplicasIn(harness::Cluster& cluster) { return cluster.deployments().Get("web")->spec().replicas(); }

  int64_t PassesDuring(Duration time) {
    v1::RequestsRequest later;
    later.set_since(cluster_.controls().Requests({})->items().rbegin()->time());
    cluster_.controls().Advance(time, 1min).value();
    const v1::Requests log = cluster_.controls().Requests(later).value();
    return std::ranges::count(log.items(), "scale", &v1::RequestItem::subresource);
  }

  harness::Cluster cluster_;
};

TEST_F(IdleAutoscalerTest, ReadsNothingWhileOnlyOtherWorkloadsChange) {
  cluster_
      .Apply(R"({apiVersion: batch/v1, kind: CronJob, metadata: {name: tick}, spec: {schedule: "@hourly", jobTemplate:
  {spec: {template: {spec: {restartPolicy: Never, containers: [{name: job, image: "job:1"}]}}}}}})")
      .value();
  EXPECT_EQ(PassesDuring(3h), 0);
  SetServiceLoad(cluster_, "web", "210m");
  EXPECT_GT(PassesDuring(15s), 0);
}

TEST_F(IdleAutoscalerTest, NoticesAStrangerThatTakesAShareOfTheLoad) {
  cluster_.deployments().Patch("web", R"({"spec":{"template":{"metadata":{"labels":{"tier":"front"}}}}})").value();
  cluster_.Objects<core::v1::Service>().Patch("web", R"({"spec":{"selector":{"app":null,"tier":"front"}}})").value();
  cluster_.controls().Advance(1h, 1min).value();
  ASSERT_EQ(ReplicasIn(cluster_), 4);

  cluster_.controls().Pause("endpoints").value();  // Their change would wake it too.
  cluster_
      .Apply(R"({apiVersion: v1, kind: Pod, metadata: {name: stranger, labels: {tier: front}},
  spec: {containers: [{name: app, image: "app:1"}]}})")
      .value();
  EXPECT_GT(PassesDuring(15s), 0);
}

TEST_F(IdleAutoscalerTest, ScalesAsOneThatIsKeptAwakeDoes) {
  for (const uint64_t seed : SimulationSeeds()) {
    harness::Cluster idle;
    harness::Cluster awake;
    Autoscale(idle);
    Autoscale(awake);
    Random random(seed);
    for (int move = 0, touches = 0; move < 6; ++move) {
      const std::string load = fmt::format("{}m", 50 + 50 * random.Below(8));
      for (harness::Cluster* cluster : {&idle, &awake}) SetServiceLoad(*cluster, "web", load);
      for (uint64_t steps = random.Below(3) == 0 ? 200 : random.Below(40); steps > 0; --steps) {
        awake
            .Apply(
                fmt::format("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: c}}, data: {{a: a{}}}}}", ++touches))
            .value();
        for (harness::Cluster* cluster : {&idle, &awake}) cluster->controls().Advance(11s, 1min).value();
        ASSERT_EQ(ReplicasIn(idle), ReplicasIn(awake)) << "SKIFF_SEED=" << seed << ", move " << move;
      }
    }
  }
}

}  // namespace
}  // namespace skiff::e2e
