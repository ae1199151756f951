#include <gmock/gmock.h>

#include "api/rollout/revisions.h"
#include "e2e/tests/testing/rollouts.h"

namespace skiff::e2e {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pair;

class ThreeReleases : public ::testing::Test {
 protected:
  ThreeReleases() { ReleaseInTurn(cluster_, DeploymentOf("web", 2), {"app:2", "app:3"}); }

  apps::v1::Deployment Web() { return cluster_.deployments().Get("web").value(); }
  void Settle() { cluster_.controls().Settle().value(); }
  void SetPaused(bool paused) {
    cluster_.deployments().Patch("web", fmt::format(R"({{"spec":{{"paused":{}}}}})", paused)).value();
  }

  harness::Cluster cluster_;
};

class EveryUndoDesign : public ThreeReleases, public ::testing::WithParamInterface<UndoDesign> {};
INSTANTIATE_TEST_SUITE_P(, EveryUndoDesign, ::testing::ValuesIn(kUndoDesigns), UndoDesignName);

TEST_P(EveryUndoDesign, ReusesThePreviousReplicaSetUnderANewRevision) {
  ASSERT_TRUE(Ok(UndoBy(GetParam(), cluster_, RollbackRequestFor("web"))));
  Settle();
  EXPECT_THAT(ServingImages(cluster_), ElementsAre(Pair("app:2", 2)));
  EXPECT_THAT(RevisionImages(cluster_), ElementsAre(Pair(1, "app:1"), Pair(3, "app:3"), Pair(4, "app:2")));
  const apps::v1::Deployment web = Web();
  EXPECT_EQ(api::ValueOf(web.metadata().annotations(), api::kChangeCauseAnnotation), "ship app:2");
  EXPECT_EQ(api::RevisionOf(web.metadata()), 4);
  EXPECT_FALSE(web.spec().has_rollback_to());
  for (const auto& [key, value] : web.metadata().annotations()) EXPECT_FALSE(key.starts_with("rollout.skiff/")) << key;
}

TEST_P(EveryUndoDesign, LeavesReplicasAndStrategyAloneAndSetsUpdatedAnnotations) {
  cluster_.deployments().Patch("web", R"({"spec":{"replicas":3,"strategy":{"rollingUpdate":{"maxSurge":2}}}})").value();
  apps::v1::DeploymentRollback rollback = RollbackRequestFor("web", 1);
  (*rollback.mutable_updated_annotations())[api::kChangeCauseAnnotation] = "errors rose";
  ASSERT_TRUE(Ok(UndoBy(GetParam(), cluster_, rollback)));
  Settle();
  EXPECT_THAT(ServingImages(cluster_), ElementsAre(Pair("app:1", 3)));
  const apps::v1::Deployment web = Web();
  EXPECT_EQ(web.spec().strategy().rolling_update().max_surge().int_val(), 2);
  EXPECT_EQ(api::ValueOf(web.metadata().annotations(), api::kChangeCauseAnnotation), "errors rose");
}

TEST_P(EveryUndoDesign, FindsTheLastHealthyRevisionBehindBrokenOnes) {
  for (const char* image : {"app:4-crash-loop", "app:5-image-pull"}) {
    SetImage(cluster_, "web", image).value();
    Settle();
  }
  ASSERT_TRUE(Ok(UndoBy(GetParam(), cluster_, RollbackRequestFor("web", 0, /*last_healthy=*/true))));
  Settle();
  EXPECT_EQ(ImageWantedBy(cluster_, "web"), "app:3");
  EXPECT_EQ(ProgressingReason(cluster_, "web"), "NewReplicaSetAvailable");
}

class UndoThroughController : public EveryUndoDesign {};
INSTANTIATE_TEST_SUITE_P(, UndoThroughController,
                         ::testing::Values(UndoDesign::kSpecField, UndoDesign::kSubresourceDeferred), UndoDesignName);

TEST_P(UndoThroughController, AcceptsAnUnknownRevisionAndReportsItOnlyByAnEvent) {
  ASSERT_TRUE(Ok(UndoBy(GetParam(), cluster_, RollbackRequestFor("web", 9))));
  Settle();
  EXPECT_THAT(EventMessages(cluster_, "DeploymentRollbackRevisionNotFound"),
              ElementsAre(HasSubstr("1, 2, 3 (current)")));
  EXPECT_FALSE(Web().spec().has_rollback_to());
  EXPECT_EQ(ImageWantedBy(cluster_, "web"), "app:3");
}

TEST_P(UndoThroughController, StaysPendingWhileTheDeploymentIsPaused) {
  SetPaused(true);
  ASSERT_TRUE(Ok(UndoBy(GetParam(), cluster_, RollbackRequestFor("web", 1))));
  Settle();
  EXPECT_TRUE(Web().spec().has_rollback_to());
  SetPaused(false);
  Settle();
  EXPECT_THAT(ServingImages(cluster_), ElementsAre(Pair("app:1", 2)));
}

TEST_F(ThreeReleases, TheSubresourceRestoresTheTemplateInOneWriteWithoutAController) {
  const int64_t generation = Web().metadata().generation();
  const Result<client::Response> reply = PostRollback(cluster_, RollbackRequestFor("web"));
  ASSERT_TRUE(Ok(reply));
  EXPECT_EQ(reply->code, 201);
  EXPECT_EQ(ImageWantedBy(cluster_, "web"), "app:2");
  EXPECT_EQ(Web().metadata().generation(), generation + 1);
  EXPECT_THAT(EventMessages(cluster_, "DeploymentRollback"), ElementsAre(HasSubstr("to revision 2")));
}

TEST_F(ThreeReleases, TheSubresourceNamesTheFieldThatItRefuses) {
  const auto refused_field = [&](const apps::v1::DeploymentRollback& rollback) {
    const Result<client::Response> reply = PostRollback(cluster_, rollback);
    return reply.Is(Reason::kInvalid) ? reply.error().details.causes.at(0).field : "not refused as invalid";
  };
  EXPECT_EQ(refused_field(RollbackRequestFor("web", 9)), "rollbackTo.revision");
  EXPECT_EQ(refused_field(RollbackRequestFor("web", -1)), "rollbackTo.revision");
  apps::v1::DeploymentRollback later = RollbackRequestFor("web");
  later.set_mode("Later");
  EXPECT_EQ(refused_field(later), "mode");
  SetPaused(true);
  EXPECT_EQ(refused_field(RollbackRequestFor("web")), "spec.paused");
  EXPECT_EQ(ImageWantedBy(cluster_, "web"), "app:3");
}

TEST_F(ThreeReleases, NeitherADryRunNorTheTemplateInPlaceWritesAnything) {
  const std::string version = Web().metadata().resource_version();
  const client::Response dry = PostRollback(cluster_, RollbackRequestFor("web"), /*dry_run=*/true).value();
  EXPECT_EQ(FirstImageOf(api::Decode<apps::v1::Deployment>(*dry.object).spec().template_().spec()), "app:2");
  EXPECT_THAT(PostRollback(cluster_, RollbackRequestFor("web", 3))->warnings,
              ElementsAre(HasSubstr("already in place")));
  EXPECT_EQ(Web().metadata().resource_version(), version);
  EXPECT_THAT(EventMessages(cluster_, "DeploymentRollback"), ElementsAre());
}

TEST_F(ThreeReleases, FromRevisionMakesARetryHarmless) {
  apps::v1::DeploymentRollback rollback = RollbackRequestFor("web");
  rollback.set_from_revision(3);
  ASSERT_TRUE(Ok(PostRollback(cluster_, rollback)));
  EXPECT_TRUE(PostRollback(cluster_, rollback).Is(Reason::kConflict));
  Settle();
  EXPECT_TRUE(PostRollback(cluster_, rollback).Is(Reason::kConflict));
  EXPECT_THAT(ServingImages(cluster_), ElementsAre(Pair("app:2", 2)));
}

}  // namespace
}  // namespace skiff::e2e
