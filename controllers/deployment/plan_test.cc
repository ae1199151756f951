#include "controllers/deployment/plan.h"

#include <gmock/gmock.h>

#include "api/rollout/revisions.h"
#include "controllers/deployment/rollout.h"
#include "controllers/testing/objects.h"

namespace skiff::controllers {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::Pair;

class DeploymentPlanTest : public ::testing::Test {
 protected:
  // The Deployment wants the image "new".
  void Want(int replicas, std::string_view surge, std::string_view unavailable) {
    state_.deployment = FromYaml<apps::v1::Deployment>(fmt::format(R"(
metadata: {{name: web, uid: w, generation: 1}}
spec:
  replicas: {}
  progressDeadlineSeconds: 600
  strategy: {{type: RollingUpdate, rollingUpdate: {{maxSurge: {}, maxUnavailable: {}}}}}
  template: {{spec: {{containers: [{{image: new}}]}}}}
)",
                                                                   replicas, surge, unavailable));
  }

  // Sized for the Deployment as it is now, and named after its image.
  apps::v1::ReplicaSet& Have(const std::string& image, int size, int available) {
    const apps::v1::DeploymentSpec& spec = state_.deployment.spec();
    apps::v1::ReplicaSet& set =
        state_.sets.emplace_back(FromYaml<apps::v1::ReplicaSet>(fmt::format(R"(
metadata: {{name: {0}, uid: {0}, generation: 1}}
spec: {{replicas: {1}, template: {{spec: {{containers: [{{image: {0}}}]}}}}}}
status: {{observedGeneration: 1, replicas: {1}, availableReplicas: {2}}}
)",
                                                                            image, size, available)));
    api::StringMap& annotations = *set.mutable_metadata()->mutable_annotations();
    annotations[api::kRevisionAnnotation] = std::to_string(state_.sets.size());
    annotations[api::kDesiredReplicasAnnotation] = std::to_string(spec.replicas());
    annotations[api::kMaxReplicasAnnotation] = std::to_string(spec.replicas() + BoundsOf(spec).surge);
    return set;
  }

  // The sizes that the plan changes, by image, in the order of its writes.
  std::vector<std::pair<std::string, int>> Resizes() const {
    std::vector<std::pair<std::string, int>> resizes;
    const Plan plan = PlanDeployment(state_, kNoon);
    for (size_t i = 0; i < plan.stages.size(); ++i) {
      if (!plan.stages[i][0].event) continue;
      const apps::v1::ReplicaSetSpec spec = Written<apps::v1::ReplicaSet>(plan, i).spec();
      resizes.emplace_back(spec.template_().spec().containers(0).image(), spec.replicas());
    }
    return resizes;
  }

  DeploymentState state_{.is_set_name_taken = [](std::string_view) { return false; },
                         .has_unfinished_pods = [](const apps::v1::ReplicaSet&) { return false; }};
};

TEST_F(DeploymentPlanTest, SurgeRoundsUpAndUnavailabilityDownButNotBothToZero) {
  const auto bounds = [&](int replicas, std::string_view surge, std::string_view unavailable) {
    Want(replicas, surge, unavailable);
    return std::pair(BoundsOf(state_.deployment.spec()).surge, BoundsOf(state_.deployment.spec()).unavailable);
  };
  EXPECT_THAT(bounds(5, "25%", "25%"), Pair(2, 1));
  EXPECT_THAT(bounds(3, "0", "10%"), Pair(0, 1));
  EXPECT_THAT(bounds(2, "1", "7"), Pair(1, 2));
  EXPECT_THAT(bounds(INT32_MAX, "900%", "0"), Pair(0, 0));
}

TEST_F(DeploymentPlanTest, GrowsTheNewReplicaSetAndSaysWhy) {
  Want(3, "1", "0");
  Have("old", 3, 3);
  const Plan plan = PlanDeployment(state_, kNoon);
  EXPECT_THAT(Outline(plan), ElementsAre("create replicasets", "update deployments/status web"));
  EXPECT_EQ(plan.stages[0][0].request.reason,
            "the template is new: revision 2; surge allows 4 pods, 3 exist: new ReplicaSet 0 → 1");
  EXPECT_EQ(plan.again_at, kNoon + 601s);
}

TEST_F(DeploymentPlanTest, ShrinksUnavailableOldPodsBeforeAvailableOnes) {
  Want(10, "3", "2");
  Have("serving", 8, 8);
  Have("broken", 2, 0);
  Have("new", 3, 1);
  EXPECT_THAT(Resizes(), ElementsAre(Pair("serving", 7), Pair("broken", 0)));
}

TEST_F(DeploymentPlanTest, KeepsOldPodsWhileTheNewOnesAreUnavailable) {
  Want(10, "3", "2");
  Have("old", 8, 7);
  Have("new", 5, 0);
  EXPECT_THAT(Resizes(), ElementsAre());
}

TEST_F(DeploymentPlanTest, DistrustsAStatusFromBeforeTwoResizes) {
  Want(2, "1", "0");
  Have("old", 2, 2).mutable_metadata()->set_generation(3);
  Have("new", 1, 1);
  EXPECT_THAT(Resizes(), ElementsAre());
  state_.sets[0].mutable_status()->set_observed_generation(2);
  EXPECT_THAT(Resizes(), ElementsAre(Pair("old", 1)));
}

TEST_F(DeploymentPlanTest, SharesANewScaleInProportion) {
  Want(6, "2", "1");
  Have("old", 5, 5);
  Have("new", 3, 0);
  Want(12, "2", "1");
  EXPECT_THAT(Resizes(), ElementsAre(Pair("old", 9), Pair("new", 5)));
  Want(2, "2", "1");
  EXPECT_THAT(Resizes(), ElementsAre(Pair("old", 2), Pair("new", 2)));
  Want(0, "2", "1");
  EXPECT_THAT(Resizes(), ElementsAre(Pair("old", 0), Pair("new", 0)));
}

TEST_F(DeploymentPlanTest, RecreateStartsNothingWhileAnOldPodLingers) {
  Want(2, "0", "0");
  state_.deployment.mutable_spec()->mutable_strategy()->set_type("Recreate");
  Have("old", 0, 0);
  EXPECT_THAT(Resizes(), ElementsAre(Pair("new", 2)));
  state_.has_unfinished_pods = [](const apps::v1::ReplicaSet&) { return true; };
  EXPECT_THAT(Resizes(), ElementsAre());
}

TEST_F(DeploymentPlanTest, MarksAndSavesBeforeItTrimsAndReportsLast) {
  Want(1, "1", "0");
  state_.deployment.mutable_spec()->set_revision_history_limit(0);
  (*Have("old", 0, 0).mutable_metadata()->mutable_annotations())[api::kHealthyAnnotation] = "true";
  Have("new", 1, 1);
  const Plan plan = PlanDeployment(state_, kNoon);
  EXPECT_THAT(Outline(plan), ElementsAre("update replicasets new", "create controllerrevisions",
                                         "delete replicasets old", "update deployments/status web"));
  EXPECT_EQ(api::ValueOf(Written<apps::v1::ReplicaSet>(plan).metadata().annotations(), api::kHealthyAnnotation),
            "true");
  EXPECT_EQ(plan.again_at, std::nullopt);
}

TEST_F(DeploymentPlanTest, ARolloutWhoseStartWentUnreportedStillGetsADeadline) {
  Want(2, "1", "0");
  Have("old", 2, 2);
  Have("new", 1, 0);
  *state_.deployment.mutable_status() = FromYaml<apps::v1::DeploymentStatus>(
      "{replicas: 2, updatedReplicas: 2, availableReplicas: 2, conditions: [{type: Progressing, reason: "
      "NewReplicaSetAvailable}]}");
  EXPECT_EQ(PlanDeployment(state_, kNoon).again_at, kNoon + 601s);
}

TEST_F(DeploymentPlanTest, ARolloutOfNoPodsIsNotMarkedHealthy) {
  Want(0, "1", "0");
  Have("new", 0, 0);
  EXPECT_THAT(Outline(PlanDeployment(state_, kNoon)), ElementsAre("update deployments/status web"));
}

}  // namespace
}  // namespace skiff::controllers
