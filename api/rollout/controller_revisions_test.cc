#include "api/rollout/controller_revisions.h"

#include <gmock/gmock.h>

#include <map>

#include "api/codec.h"
#include "api/testing/json_literal.h"

namespace skiff::api {
namespace {

apps::v1::StatefulSet SetRunning(std::string_view image, std::string_view annotations = "") {
  const std::string manifest = fmt::format(R"({{
    metadata: {{name: db, namespace: shop, uid: u1, annotations: {{{}}}}},
    spec: {{template: {{metadata: {{labels: {{app: db}}}}, spec: {{containers: [{{name: app, image: "{}"}}]}}}}}}}})",
                                           annotations, image);
  return Decode<apps::v1::StatefulSet>(FromJson(TypeOf<apps::v1::StatefulSet>(), Flow(manifest)).value());
}

apps::v1::ControllerRevision OwnedRevisionOf(const apps::v1::StatefulSet& set, int64_t number) {
  apps::v1::ControllerRevision revision = NewControllerRevision(set, number);
  meta::v1::OwnerReference& owner = *revision.mutable_metadata()->add_owner_references();
  owner.set_uid(set.metadata().uid());
  owner.set_controller(true);
  return revision;
}

std::map<std::string, std::string> SortedAnnotationsOf(const meta::v1::ObjectMeta& metadata) {
  return {metadata.annotations().begin(), metadata.annotations().end()};
}

TEST(ControllerRevisionsTest, TheDataIsThePatchThatKubectlSends) {
  const apps::v1::StatefulSet set = SetRunning("a");
  apps::v1::ControllerRevision revision = NewControllerRevision(set, 4);
  EXPECT_EQ(revision.data().raw(), R"({"spec":{"template":{"$patch":"replace","metadata":{"labels":{"app":"db"}},)"
                                   R"("spec":{"containers":[{"image":"a","name":"app","resources":{}}]}}}})");
  EXPECT_EQ(revision.metadata().name(), "db-" + std::string(HashOf(revision)));
  EXPECT_TRUE(HoldsTemplate(revision, set.spec().template_()));
  EXPECT_FALSE(HoldsTemplate(revision, SetRunning("b").spec().template_()));
  EXPECT_NE(RevisionData(SetRunning("a&<b>").spec().template_()).find(R"("a\u0026\u003cb\u003e")"), std::string::npos);

  revision.mutable_data()->set_raw(R"({"spec":{"template":{"spec":{"containers":[{"name":"app","image":"a"}]},)"
                                   R"("metadata":{"creationTimestamp":null,"labels":{"app":"db"}}}}})");
  EXPECT_TRUE(HoldsTemplate(revision, set.spec().template_()));
}

TEST(ControllerRevisionsTest, TheHistoryHasOnlyTheSetsOwnReadableRevisionsInOrder) {
  const apps::v1::StatefulSet set = SetRunning("c");
  std::vector revisions = {OwnedRevisionOf(set, 5), OwnedRevisionOf(SetRunning("b"), 2),
                           OwnedRevisionOf(SetRunning("a"), 1), NewControllerRevision(SetRunning("orphan"), 3),
                           OwnedRevisionOf(SetRunning("damaged"), 4)};
  (*revisions[2].mutable_metadata()->mutable_annotations())[kHealthyAnnotation] = "true";
  revisions[4].mutable_data()->set_raw(R"({"spec":{"template":[]}})");
  const std::vector<Revision> history = RevisionHistory(set.metadata(), set.spec().template_(), revisions);

  apps::v1::RollbackConfig wanted;
  EXPECT_EQ(PickRollbackTarget(history, wanted)->controller_revision, revisions[1].metadata().name());
  wanted.set_last_healthy(true);
  EXPECT_EQ(PickRollbackTarget(history, wanted)->number, 1);
  wanted.set_revision(3);
  EXPECT_THAT(PickRollbackTarget(history, wanted), FailsSaying(Reason::kNotFound, "are 1, 2, 5 (current)"));
}

TEST(ControllerRevisionsTest, RestoringLeavesAloneWhatSteersTheRollout) {
  const apps::v1::StatefulSet first = SetRunning(
      "a", "kubernetes.io/change-cause: first, rollout.skiff/progress-deadline: 1m, rollback.skiff/request-id: old");
  std::vector revisions = {OwnedRevisionOf(first, 1)};
  EXPECT_FALSE(revisions[0].metadata().annotations().contains(kRequestIdAnnotation));
  const meta::v1::ObjectMeta annotated = SetRunning("a", "kubernetes.io/change-cause: late, team: x").metadata();
  EXPECT_TRUE(FollowAnnotations(annotated, revisions[0]));
  EXPECT_FALSE(FollowAnnotations(annotated, revisions[0]));

  apps::v1::StatefulSet set =
      SetRunning("b", "later: z, rollout.skiff/progress-deadline: 5m, rollback.skiff/request-id: new");
  RestoreRevision(set, RevisionHistory(set.metadata(), set.spec().template_(), revisions).at(0));
  const apps::v1::StatefulSet expected =
      SetRunning("a",
                 "kubernetes.io/change-cause: first, team: x, rollout.skiff/progress-deadline: 5m, "
                 "rollback.skiff/request-id: new");
  EXPECT_EQ(SortedAnnotationsOf(set.metadata()), SortedAnnotationsOf(expected.metadata()));
  EXPECT_TRUE(SameTemplate(set.spec().template_(), first.spec().template_()));
}

TEST(ControllerRevisionsTest, TheProgressDeadlineIsAPositiveDuration) {
  const auto deadline = [](const std::string& text) {
    return ProgressDeadlineOf(SetRunning("a", "rollout.skiff/progress-deadline: " + text).metadata());
  };
  EXPECT_EQ(deadline("1m30s").value(), std::chrono::seconds(90));
  for (const char* text : {"soon", "0s", "-1m", "'600'"}) EXPECT_TRUE(deadline(text).Is(Reason::kBadRequest)) << text;
  EXPECT_TRUE(ProgressDeadlineOf(SetRunning("a").metadata()).Is(Reason::kNotFound));
}

}  // namespace
}  // namespace skiff::api
