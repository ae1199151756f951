// The rollback subresource, its request ID and kubectl-lite's rollout commands, on each kind that has revisions.

#include "client/rollback.h"
#include "e2e/tests/testing/command_line.h"
#include "e2e/tests/testing/matchers.h"
#include "e2e/tests/testing/rollouts.h"

namespace skiff::e2e {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;

class WorkloadRollbackTest : public CommandLineTest, public ::testing::WithParamInterface<std::string> {
 protected:
  // Applies "web" with one container, and lets it roll out as far as it can.
  void Ship(std::string_view image, std::string_view container = "app") {
    Lite("apply -f -", fmt::format(R"(
apiVersion: apps/v1
kind: {0}
metadata: {{name: web, annotations: {{kubernetes.io/change-cause: "ship {1}"}}}}
spec:
  selector: {{matchLabels: {{app: web}}}}
  template: {{metadata: {{labels: {{app: web}}}}, spec: {{containers: [{{name: {2}, image: "{1}"}}]}}}})",
                                   GetParam(), image, container));
  }

  static std::string Web() { return Lower(GetParam()) + "/web"; }
  static api::ResourceId Resource() { return {"apps", "v1", Lower(GetParam()) + "s"}; }
  std::string Field(std::string_view path) { return Lite(fmt::format("get {} -o jsonpath={{{}}}", Web(), path)); }
  std::string Images() { return Field(".spec.template.spec.containers[*].image"); }

  // `members` are those of the body after its name.
  Result<client::Response> Post(std::string_view members, bool dry_run = false) {
    client::Request request{client::Verb::kCreate, Resource(), "default", "web", "rollback"};
    request.format = client::BodyFormat::kYaml;
    request.body = fmt::format("{{apiVersion: apps/v1, kind: {}Rollback, name: web, {}}}", GetParam(), members);
    request.dry_run = dry_run;
    return cluster_.client().Do(std::move(request));
  }
};

class SetRollbackTest : public WorkloadRollbackTest {};

INSTANTIATE_TEST_SUITE_P(, WorkloadRollbackTest, ::testing::Values("Deployment", "StatefulSet", "DaemonSet"));
INSTANTIATE_TEST_SUITE_P(, SetRollbackTest, ::testing::Values("StatefulSet", "DaemonSet"));

TEST_P(WorkloadRollbackTest, ARepeatedIdWritesNothingWhateverHappenedSince) {
  Ship("app:1");
  Ship("app:2");
  ASSERT_TRUE(Ok(Post("requestID: a, fromRevision: 2")));
  Lite("annotate " + Web() + " rollback.skiff/request-id-");
  ASSERT_TRUE(Ok(cluster_.client().Do({client::Verb::kPatch, Resource(), "default", "web", "status",
                                       client::BodyFormat::kMergePatch, R"({"metadata":{"annotations":null}})"})));
  ASSERT_TRUE(Ok(cluster_.controls().Settle()));
  const std::string version = Field(".metadata.resourceVersion");
  const client::Response retry = Post("requestID: a, fromRevision: 2").value();
  EXPECT_EQ(retry.code, 201);
  EXPECT_THAT(retry.warnings, ElementsAre(HasSubstr("not repeated")));
  EXPECT_EQ(Field(".metadata.resourceVersion"), version);
  EXPECT_THAT(EventMessages(cluster_, GetParam() + "Rollback"), ElementsAre(HasSubstr("to revision 1")));
  for (const api::Revision& revision :
       client::ReadHistory(cluster_.client(), Resource(), "default", "web").value().revisions) {
    EXPECT_FALSE(revision.annotations.contains(api::kRequestIdAnnotation)) << revision.number;
  }
}

TEST_P(WorkloadRollbackTest, OnlyTheLastRollbackThatWasMadeUsesAnIdUp) {
  Ship("app:1");
  Ship("app:2");
  ASSERT_TRUE(Ok(Post("requestID: a", /*dry_run=*/true)));
  EXPECT_TRUE(Post("requestID: a, rollbackTo: {revision: 9}").Is(Reason::kInvalid));
  for (const auto& [members, image] :
       {std::pair("requestID: a", "app:1"), {"mode: Immediate", "app:2"}, {"requestID: a", "app:1"}}) {
    ASSERT_TRUE(Ok(Post(members)));
    EXPECT_EQ(Images(), image) << members;
  }
  EXPECT_TRUE(Post("requestID: " + std::string(257, 'x')).Is(Reason::kInvalid));
}

TEST_P(WorkloadRollbackTest, AnUndoWhoseReplyIsLostHappensOnce) {
  Ship("app:1");
  Ship("app:2");
  Lite(fmt::format("fault add lost-reply --resource={}/rollback --times=1", Resource().name));
  EXPECT_THAT(Lite("rollout undo " + Web()), HasSubstr("rolled back to revision 1"));
  EXPECT_THAT(Lite("rollout history " + Web()), ContainsRegex("\n2 +- +healthy +0/0 +app:2 +ship app:2\n"
                                                              "3 +[*] +healthy +1/1 +app:1 +ship app:1\n$"));
}

TEST_P(WorkloadRollbackTest, TheLibraryRetriesOnlyWhatHasAnId) {
  Ship("app:1");
  Ship("app:2");
  client::RollbackOrder order{.name = "web", .resource = Resource()};
  for (const auto& [id, image] : {std::pair("", "app:1"), {"a", "app:2"}}) {
    Lite(fmt::format("fault add lost-reply --resource={}/rollback --times=1", Resource().name));
    order.request_id = id;
    EXPECT_EQ(client::RequestRollback(cluster_.client(), client::RollbackDesign::kSubresource, order).ok(),
              !order.request_id.empty());
    EXPECT_EQ(Images(), image);
  }
  EXPECT_THAT(Lite("rollout undo --request-id=a " + Web()), HasSubstr("skipped rollback (nothing changed)"));
}

TEST_F(CommandLineTest, ADeferredUndoThatIsRepeatedDoesNotWaitForTheController) {
  Release({"app:1", "app:2"});
  const client::RollbackOrder order{.name = "web", .request_id = "a"};
  for (const bool pending : {true, false}) {
    EXPECT_EQ(client::RequestRollback(cluster_.client(), client::RollbackDesign::kSubresourceDeferred, order)->pending,
              pending);
    EXPECT_EQ(Image(), pending ? "app:2" : "app:1");
  }
}

TEST_P(WorkloadRollbackTest, ApplyingAgainAfterAnUndoGivesWhatItGaveBefore) {
  Ship("app:1", "foo");
  for (const std::string via : {"subresource", "client"}) {
    Ship("app:2", "bar");
    EXPECT_THAT(Attempt("rollout undo " + Web() + " --via=" + via).err, HasSubstr("managed by apply"));
    EXPECT_EQ(Images(), "app:1");
  }
  Ship("app:2", "bar");
  EXPECT_EQ(Images(), "app:2");
}

TEST_P(SetRollbackTest, StatusNamesTheBrokenPodAndLastHealthyPassesOverItsRevision) {
  for (const char* image : {"app:1", "app:2-image-pull", "app:3-crash-loop"}) Ship(image);
  EXPECT_THAT(Refusal("rollout status --timeout=1ms " + Web()),
              ContainsRegex("revision 3, pod web-.*CrashLoopBackOff"));
  Lite("rollout undo --last-healthy " + Web());
  EXPECT_THAT(ServingImages(cluster_), ElementsAre(Pair("app:1", 1)));
  EXPECT_THAT(Lite("rollout status " + Web()), ContainsRegex("roll out complete|successfully rolled out"));
  Lite("rollout restart " + Web());
  EXPECT_THAT(Lite("rollout history --revision=5 " + Web()), HasSubstr("restartedAt"));
  EXPECT_THAT(Lite("describe " + Web()), AllOf(HasSubstr("1 Running / 0 Waiting"), HasSubstr("RollingUpdate")));
}

TEST_P(SetRollbackTest, WhatOnlyADeploymentHasIsRefusedOrWarnedOf) {
  Ship("app:1");
  Ship("app:2");
  EXPECT_EQ(Post("mode: Deferred").error().details.causes.at(0).field, "mode");
  EXPECT_THAT(Refusal("rollout undo --via=spec-field " + Web()), HasSubstr("no spec.rollbackTo"));
  EXPECT_THAT(Refusal("rollout pause " + Web()), HasSubstr("not a Deployment"));
  const auto annotate = [&](const std::string& pair) {
    return Attempt("annotate --overwrite " + Web() + " rollout.skiff/" + pair).err;
  };
  EXPECT_THAT(annotate("auto-rollback=true"), HasSubstr("progress-deadline is missing"));
  EXPECT_THAT(annotate("progress-deadline=soon"), HasSubstr("no positive duration"));
  EXPECT_EQ(annotate("progress-deadline=5m"), "");
}

}  // namespace
}  // namespace skiff::e2e
