#include "api/rollout/revisions.h"

#include <gmock/gmock.h>

#include <map>

namespace skiff::api {
namespace {

using ::testing::HasSubstr;

class RevisionsTest : public ::testing::Test {
 protected:
  RevisionsTest() {
    deployment_.mutable_metadata()->set_uid("web");
    *deployment_.mutable_spec()->mutable_template_() = TemplateOf("c");
    AddSet(1, "a", /*healthy=*/true);
    AddSet(2, "b");
    AddSet(3, "c");
  }

  static core::v1::PodTemplateSpec TemplateOf(const std::string& image) {
    core::v1::PodTemplateSpec pod_template;
    pod_template.mutable_spec()->add_containers()->set_image(image);
    return pod_template;
  }

  static void MakeOwned(meta::v1::ObjectMeta& metadata) {
    meta::v1::OwnerReference& owner = *metadata.add_owner_references();
    owner.set_uid("web");
    owner.set_controller(true);
  }

  apps::v1::ReplicaSet& AddSet(int revision, const std::string& image, bool healthy = false) {
    apps::v1::ReplicaSet& set = sets_.emplace_back();
    set.mutable_metadata()->set_name(image);
    MakeOwned(*set.mutable_metadata());
    StringMap& annotations = *set.mutable_metadata()->mutable_annotations();
    annotations[kRevisionAnnotation] = std::to_string(revision);
    if (healthy) annotations[kHealthyAnnotation] = "true";
    *set.mutable_spec()->mutable_template_() = TemplateOf(image);
    (*set.mutable_spec()->mutable_template_()->mutable_metadata()->mutable_labels())[kTemplateHashLabel] = image;
    return set;
  }

  // The target's image, or the error.
  std::string Target(int64_t revision, bool last_healthy = false,
                     const apps::v1::ControllerRevision* saved = nullptr) const {
    apps::v1::RollbackConfig wanted;
    wanted.set_revision(revision);
    wanted.set_last_healthy(last_healthy);
    const Result<Revision> target = PickRollbackTarget(RevisionHistory(deployment_, sets_, saved), wanted);
    return target.ok() ? target->pod_template.spec().containers(0).image() : target.error().message;
  }

  apps::v1::Deployment deployment_;
  std::vector<apps::v1::ReplicaSet> sets_;
};

TEST_F(RevisionsTest, RevisionZeroIsTheHighestThatIsNotCurrentEvenBeforeTheControllerHasCaughtUp) {
  EXPECT_EQ(Target(0), "b");
  *deployment_.mutable_spec()->mutable_template_() = TemplateOf("new");
  EXPECT_EQ(Target(0), "c");
  EXPECT_EQ(Target(0, /*last_healthy=*/true), "a");
}

TEST_F(RevisionsTest, AnUnknownRevisionListsThoseThatBelongToTheDeployment) {
  AddSet(9, "foreign").mutable_metadata()->clear_owner_references();
  EXPECT_THAT(Target(9), HasSubstr("the revisions are 1, 2, 3 (current)"));
  EXPECT_THAT(Target(2, /*last_healthy=*/true), HasSubstr("no revision 2 that rolled out completely"));
}

TEST_F(RevisionsTest, ADigestMatchesAnAlteredTemplateOnlyWithTheFixes) {
  (*AddSet(4, "pinned").mutable_metadata()->mutable_annotations())[kSourceDigestAnnotation] =
      TemplateDigest(TemplateOf("d"));
  EXPECT_EQ(FindCurrent(TemplateOf("d"), sets_), 3U);
  EXPECT_EQ(FindCurrent(TemplateOf("pinned"), sets_), 3U);
  EXPECT_EQ(FindCurrent(TemplateOf("d"), sets_, /*fixes=*/false), std::nullopt);
  EXPECT_NE(TemplateHash(TemplateOf("d"), 0), TemplateHash(TemplateOf("d"), 1));
}

TEST_F(RevisionsTest, TheSavedRevisionStandsInForItsReplicaSetAndVouchesForItsSuccessor) {
  apps::v1::ControllerRevision saved = SaveRevision(deployment_, sets_[0]);
  MakeOwned(*saved.mutable_metadata());
  EXPECT_EQ(RevisionHistory(deployment_, sets_, &saved).size(), 3U);
  sets_.erase(sets_.begin());
  EXPECT_EQ(Target(1, false, &saved), "a");
  AddSet(4, "a");
  EXPECT_EQ(Target(4, /*last_healthy=*/true, &saved), "a");
  saved.mutable_data()->set_raw("[]");
  EXPECT_FALSE(ReadSavedRevision(saved));
}

TEST_F(RevisionsTest, RestoringSwapsOnlyTheAnnotationsThatBelongToARevision) {
  StringMap& annotations = *deployment_.mutable_metadata()->mutable_annotations();
  annotations.insert({{kRevisionAnnotation, "3"}, {kAutoRollbackAnnotation, "true"}, {"later", "x"}});
  sets_[0].mutable_metadata()->mutable_annotations()->insert({{"earlier", ""}, {"note", "old"}});
  StringMap updated;
  updated["note"] = "new";
  RestoreRevision(deployment_, RevisionHistory(deployment_, sets_).front(), updated);
  const std::map<std::string, std::string> expected = {
      {kRevisionAnnotation, "3"}, {kAutoRollbackAnnotation, "true"}, {"earlier", ""}, {"note", "new"}};
  EXPECT_EQ((std::map<std::string, std::string>(annotations.begin(), annotations.end())), expected);
  EXPECT_TRUE(SameTemplate(deployment_.spec().template_(), TemplateOf("a")));
  EXPECT_TRUE(deployment_.spec().template_().metadata().labels().empty());
}

}  // namespace
}  // namespace skiff::api
