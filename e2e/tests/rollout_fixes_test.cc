// Each fix, and with the fixes off the fault that it cures.

#include "api/rollout/revisions.h"
#include "e2e/tests/testing/matchers.h"
#include "e2e/tests/testing/rollouts.h"

namespace skiff::e2e {
namespace {

using Images = std::map<std::string, int>;

class RolloutFix : public ::testing::TestWithParam<bool> {
 protected:
  static Options WithFixes(bool fixes) {
    Options options = harness::Deterministic();
    options.fixes = fixes;
    return options;
  }

  static bool fixed() { return GetParam(); }
  void Settle() { cluster_.controls().Settle().value(); }
  void Edit(const std::string& patch) {
    cluster_.deployments().Patch("web", patch, client::BodyFormat::kMergePatch).value();
  }
  void Release(const std::string& image) {
    SetImage(cluster_, "web", image).value();
    Settle();
  }

  void ApplyContainer(const std::string& name) {
    cluster_
        .Apply(fmt::format(R"({{"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {{"name": "web"}},
        "spec": {{"selector": {{"matchLabels": {{"app": "web"}}}}, "template": {{"metadata": {{"labels": {{"app": "web"}}}},
        "spec": {{"containers": [{{"name": "{}", "image": "app:1"}}]}}}}}}}})",
                           name))
        .value();
    Settle();
  }

  harness::Cluster cluster_{WithFixes(fixed())};
};
INSTANTIATE_TEST_SUITE_P(, RolloutFix, ::testing::Bool(), [](const auto& fixes) { return fixes.param ? "On" : "Off"; });

TEST_P(RolloutFix, AnApplyAfterAnUndoLeavesNoStrayContainer) {
  for (const UndoDesign design : kUndoDesigns) {
    ApplyContainer("foo");
    ApplyContainer("bar");
    ASSERT_TRUE(Ok(UndoBy(design, cluster_, RollbackRequestFor("web"))));
    Settle();
    ApplyContainer("bar");
    EXPECT_EQ(cluster_.deployments().Get("web")->spec().template_().spec().containers_size(), fixed() ? 1 : 2)
        << "design " << static_cast<int>(design);
    cluster_.deployments().Delete("web").value();
    Settle();
  }
}

// Stands in for a webhook by making the controller's first ReplicaSet over again, with its image pinned.
TEST_P(RolloutFix, AReplicaSetThatAdmissionAlteredIsRecognised) {
  cluster_.deployments().Create(DeploymentOf("web", 2)).value();
  cluster_.controls().Step("deployment").value();
  apps::v1::ReplicaSet set = cluster_.replica_sets().List()->at(0);
  cluster_.replica_sets().Delete(set.metadata().name()).value();
  set.mutable_metadata()->clear_resource_version();
  set.mutable_spec()->mutable_template_()->mutable_spec()->mutable_containers(0)->set_image("app:pinned");
  cluster_.replica_sets().Create(set).value();
  Settle();
  EXPECT_EQ(ServingImages(cluster_), (Images{{fixed() ? "app:pinned" : "app:1", 2}}));
  EXPECT_EQ(cluster_.deployments().Get("web")->status().collision_count(), fixed() ? 0 : 1);
}

TEST_P(RolloutFix, AReplicaSetThatSomeoneEditedIsReplacedEitherWay) {
  ReleaseInTurn(cluster_, DeploymentOf("web", 2));
  const std::string name = cluster_.replica_sets().List()->at(0).metadata().name();
  const apps::v1::ReplicaSet edited =
      cluster_.replica_sets()
          .Patch(name, R"({"spec":{"template":{"spec":{"containers":[{"name":"app","image":"app:9"}]}}}})")
          .value();
  EXPECT_EQ(api::ValueOf(edited.metadata().annotations(), api::kSourceDigestAnnotation), "");
  Settle();
  EXPECT_THAT(ReplicaSetSizes(cluster_), ElementsAre(Pair("app:1", 2), Pair("app:9", 0)));
}

TEST_P(RolloutFix, ScalingAnOwnedReplicaSetIsRevertedWithAWarning) {
  ReleaseInTurn(cluster_, DeploymentOf("web", 2));
  client::Request resize = cluster_.replica_sets().About(
      client::Verb::kPatch, cluster_.replica_sets().List()->at(0).metadata().name(), "scale");
  resize.format = client::BodyFormat::kMergePatch;
  resize.body = R"({"spec":{"replicas":5}})";
  const std::vector<std::string> warnings = cluster_.client().Do(resize)->warnings;
  if (fixed()) {
    EXPECT_THAT(warnings, ElementsAre(HasSubstr("scale deployment/web instead")));
  } else {
    EXPECT_THAT(warnings, IsEmpty());
  }
  Settle();
  EXPECT_THAT(ReplicaSetSizes(cluster_), ElementsAre(Pair("app:1", 2)));
}

TEST_P(RolloutFix, ScalingToTheSizeThatTheOldReplicaSetHasJustReachedHangsNothing) {
  ReleaseInTurn(cluster_, DeploymentOf("web", 5));
  Edit(R"({"spec":{"strategy":{"rollingUpdate":{"maxSurge":0,"maxUnavailable":1}}}})");
  SetImage(cluster_, "web", "app:2").value();
  cluster_.controls().Step("deployment").value();
  ASSERT_THAT(ReplicaSetSizes(cluster_), ElementsAre(Pair("app:1", 4), Pair("app:2", 0)));
  cluster_.deployments().Scale("web", 4).value();
  cluster_.controls().Advance(1h).value();
  EXPECT_EQ(ServingImages(cluster_), (Images{{fixed() ? "app:2" : "app:1", 4}}));
}

TEST_P(RolloutFix, ChangingStrategyAndScaleInMidRolloutHangsNothing) {
  ReleaseInTurn(cluster_, DeploymentOf("web", 4), {"app:2-never-ready"});
  SetImage(cluster_, "web", "app:3").value();
  Edit(R"({"spec":{"replicas":2,"strategy":{"type":"Recreate","rollingUpdate":null}}})");
  cluster_.controls().Advance(1h).value();
  EXPECT_EQ(ServingImages(cluster_), fixed() ? (Images{{"app:3", 2}}) : (Images{{"app:1", 3}}));
}

TEST_P(RolloutFix, RecreateDoesNotWaitBehindAnEvictedPod) {
  apps::v1::Deployment web = DeploymentOf("web", 1);
  web.mutable_spec()->mutable_strategy()->set_type("Recreate");
  (*web.mutable_spec()->mutable_template_()->mutable_metadata()->mutable_annotations())["sim.skiff/stop-after"] = "2s";
  ReleaseInTurn(cluster_, web);
  core::v1::Pod evicted = cluster_.pods().List()->at(0);
  evicted.mutable_status()->set_phase("Failed");
  cluster_.pods().UpdateStatus(evicted).value();
  Settle();
  Release("app:2");
  cluster_.controls().Advance(1min).value();
  EXPECT_EQ(ServingImages(cluster_), fixed() ? (Images{{"app:2", 1}}) : Images());
}

TEST_P(RolloutFix, TheLastHealthyRevisionOutlivesItsReplicaSet) {
  apps::v1::Deployment web = DeploymentOf("web", 1);
  web.mutable_spec()->set_revision_history_limit(0);
  ReleaseInTurn(cluster_, web, {"app:2", "app:3"});
  ASSERT_THAT(RevisionImages(cluster_), ElementsAre(Pair(3, "app:3")));
  EXPECT_EQ(cluster_.Objects<apps::v1::ControllerRevision>().List()->size(), fixed() ? 1U : 0U);
  EXPECT_EQ(PostRollback(cluster_, RollbackRequestFor("web", 0, /*last_healthy=*/true)).ok(), fixed());
  Settle();
  EXPECT_THAT(RevisionImages(cluster_), ElementsAre(fixed() ? Pair(4, "app:2") : Pair(3, "app:3")));
}

TEST_P(RolloutFix, AMissedDeadlineRollsBackWhereThatIsAskedForAndKeepsTheScale) {
  ReleaseInTurn(cluster_, DeploymentOf("web", 2));
  Edit(R"({"metadata":{"annotations":{"rollout.skiff/auto-rollback":"true"}}})");
  Release("app:2-crash-loop");
  cluster_.deployments().Scale("web", 3).value();
  cluster_.controls().Advance(9min).value();
  EXPECT_EQ(ImageWantedBy(cluster_, "web"), "app:2-crash-loop");
  cluster_.controls().Advance(2min).value();
  EXPECT_EQ(ProgressingReason(cluster_, "web"), fixed() ? "NewReplicaSetAvailable" : "ProgressDeadlineExceeded");
  if (!fixed()) return;
  EXPECT_THAT(ServingImages(cluster_), ElementsAre(Pair("app:1", 3)));
  EXPECT_THAT(EventMessages(cluster_, "DeploymentRollback"), ElementsAre(HasSubstr("missed its progress deadline")));
  EXPECT_EQ(api::ValueOf(cluster_.deployments().Get("web")->metadata().annotations(), api::kAutoRollbackAnnotation),
            "true");
}

TEST_P(RolloutFix, AnAutomaticRollbackThatFailsInTurnIsNotFollowedByAnother) {
  apps::v1::Deployment web = DeploymentOf("web", 2);
  web.mutable_spec()->mutable_strategy()->set_type("Recreate");
  (*web.mutable_metadata()->mutable_annotations())[api::kAutoRollbackAnnotation] = "true";
  ReleaseInTurn(cluster_, web, {"app:2"});
  cluster_.controls().Pause("scheduler").value();
  Release("app:3");
  cluster_.controls().Advance(2h).value();
  EXPECT_EQ(ImageWantedBy(cluster_, "web"), fixed() ? "app:2" : "app:3");
  EXPECT_EQ(RevisionImages(cluster_).rbegin()->first, fixed() ? 4 : 3);
  EXPECT_EQ(ProgressingReason(cluster_, "web"), "ProgressDeadlineExceeded");
}

TEST(RolloutFixAnnotation, TurnsTheFixesOffForOneDeployment) {
  harness::Cluster cluster;
  apps::v1::Deployment web = DeploymentOf("web", 1);
  (*web.mutable_metadata()->mutable_annotations())[api::kFixesAnnotation] = "off";
  ReleaseInTurn(cluster, web, {"app:2"});
  ReleaseInTurn(cluster, DeploymentOf("db", 1), {"app:2"});
  EXPECT_FALSE(PostRollback(cluster, RollbackRequestFor("web", 0, /*last_healthy=*/true)).ok());
  EXPECT_TRUE(Ok(PostRollback(cluster, RollbackRequestFor("db", 0, /*last_healthy=*/true))));
}

}  // namespace
}  // namespace skiff::e2e
