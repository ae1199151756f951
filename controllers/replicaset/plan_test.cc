#include "controllers/replicaset/plan.h"

#include <gmock/gmock.h>

#include <deque>

#include "controllers/testing/objects.h"

namespace skiff::controllers {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::SizeIs;

class ReplicaSetPlanTest : public ::testing::Test {
 protected:
  void AddPod(std::string_view name, std::string_view node, std::string_view status, std::string_view metadata = "") {
    pods_.push_back(&storage_.emplace_back(Digest(FromYaml<core::v1::Pod>(
        fmt::format("{{metadata: {{name: {0}, uid: {0}, {3}}}, spec: {{nodeName: '{1}'}}, status: {{{2}}}}}", name,
                    node, status, metadata)))));
  }

  void AddReadyPod(std::string_view name, Duration age, std::string_view metadata = "") {
    AddPod(name, "n1",
           fmt::format("phase: Running, conditions: [{{type: Ready, status: 'True', lastTransitionTime: '{}'}}]",
                       FormatTime(kNoon - age)),
           metadata);
  }

  Plan PlanFor(int replicas, bool may_resize = true) {
    set_.mutable_spec()->set_replicas(replicas);
    return PlanReplicaSet(set_, pods_, may_resize, kNoon);
  }

  apps::v1::ReplicaSet set_ = FromYaml<apps::v1::ReplicaSet>("metadata: {name: web, uid: w, generation: 1}");
  std::deque<Object> storage_;
  std::vector<const Object*> pods_;
};

TEST_F(ReplicaSetPlanTest, ReplacesFinishedAndTerminatingPodsWithoutDeletingThem) {
  AddReadyPod("fine", 1s);
  AddPod("failed", "n1", "phase: Failed");
  AddReadyPod("leaving", 1s, "deletionTimestamp: '2030-01-01T12:00:30Z'");
  const Plan plan = PlanFor(3);
  EXPECT_THAT(Outline(plan), ElementsAre("create pods", "create pods"));
  EXPECT_EQ(plan.stages[0][0].request.reason, "wants 3 pods, has 1: creating 2");
  EXPECT_THAT(Outline(PlanFor(3, /*may_resize=*/false)), ElementsAre("update replicasets/status web"));
}

TEST_F(ReplicaSetPlanTest, SendsOnePodAheadOfACrowdAndBoundsTheCrowd) {
  EXPECT_THAT(PlanFor(kDefaultMaxReplicas).stages, ElementsAre(SizeIs(1), SizeIs(499), SizeIs(1)));
}

TEST_F(ReplicaSetPlanTest, DeletesThePodsThatAreLeastMissedFirst) {
  AddReadyPod("dear", 1s, "annotations: {controller.kubernetes.io/pod-deletion-cost: '5'}");
  AddReadyPod("old", 1h);
  AddReadyPod("young", 1min);
  AddPod("unready", "n1", "phase: Running");
  AddPod("pending", "n1", "phase: Pending");
  AddPod("unbound", "", "phase: Pending");
  const Plan plan = PlanFor(1);
  EXPECT_THAT(Outline(plan), ElementsAre("delete pods unbound", "delete pods pending", "delete pods unready",
                                         "delete pods young", "delete pods old", "update replicasets/status web"));
  EXPECT_EQ(Written<apps::v1::ReplicaSet>(plan, 1).status().available_replicas(), 1);
}

TEST_F(ReplicaSetPlanTest, ComesBackWhenTheNextPodWillBeAvailableAndWritesOnlyNews) {
  set_.mutable_spec()->set_min_ready_seconds(30);
  AddReadyPod("a", 30s);
  AddReadyPod("b", 20s);
  AddReadyPod("c", 5s);
  const Plan plan = PlanFor(3);
  set_ = Written<apps::v1::ReplicaSet>(plan);
  EXPECT_EQ(set_.status().ready_replicas(), 3);
  EXPECT_EQ(set_.status().available_replicas(), 1);
  EXPECT_EQ(plan.again_at, kNoon + 10s);
  EXPECT_THAT(Outline(PlanFor(3)), IsEmpty());
}

}  // namespace
}  // namespace skiff::controllers
