// kubectl-lite's rollout commands, and `why`.

#include <thread>

#include "e2e/tests/testing/command_line.h"

namespace skiff::e2e {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::Not;

// Controllers run by themselves, since some commands wait for them.
class LiteRolloutTest : public CommandLineTest {
 protected:
  LiteRolloutTest() : CommandLineTest(FreeRunning()) {}

  static Options FreeRunning() {
    Options options = harness::Deterministic();
    options.lockstep = false;
    return options;
  }
};

class LiteUndoTest : public LiteRolloutTest, public ::testing::WithParamInterface<const char*> {
 protected:
  static std::string Undo(std::string_view flags = "") {
    return fmt::format("rollout undo deployment/web --via={}{}", GetParam(), flags);
  }
};

INSTANTIATE_TEST_SUITE_P(EachDesign, LiteUndoTest,
                         ::testing::Values("subresource", "spec-field", "subresource-deferred", "client"));

TEST_P(LiteUndoTest, ShowsTheDifferenceAndGoesBackAndForth) {
  Release({"app:1", "app:2"});
  const std::string difference = "  spec.containers[app].image: \"app:2\" → \"app:1\"\n";
  EXPECT_EQ(Lite(Undo(" --dry-run")), "deployment.apps/web rolled back to revision 1 (server dry run)\n" + difference);
  EXPECT_EQ(Image(), "app:2");
  EXPECT_EQ(Lite(Undo(" --change-cause=oops")), "deployment.apps/web rolled back to revision 1\n" + difference);
  EXPECT_THAT(Lite("rollout history deploy/web"), ContainsRegex("\n3 +[*] +healthy +2/2 +app:1 +oops\n"));
  Lite(Undo());
  Lite(Undo());
  EXPECT_EQ(Image(), "app:1");
  EXPECT_THAT(Lite(Undo(" --to-revision=5")), HasSubstr("skipped rollback"));
}

TEST_P(LiteUndoTest, FailsWhenTheRollbackDoes) {
  Release({"app:1", "app:2"});
  for (const char* flags : {" --to-revision=9", " --to-revision=9", " --to-revision=9 --dry-run"}) {
    EXPECT_THAT(Refusal(Undo(flags)), AllOf(HasSubstr("9"), HasSubstr("1, 2 (current)")));
    Lite("settle");
  }
  EXPECT_THAT(Refusal(Undo(" --from-revision=1")), HasSubstr("Operation cannot be fulfilled"));
  Lite("rollout pause deploy/web");
  EXPECT_THAT(Refusal(Undo()), HasSubstr("paused"));
  Lite("rollout resume deploy/web");
  EXPECT_EQ(Image(), "app:2");
}

TEST_P(LiteUndoTest, LastHealthySkipsBrokenRevisionsAndOutlivesItsReplicaSet) {
  Release({"app:1", "app:2-crash-loop", "app:3-image-pull"});
  EXPECT_THAT(Lite("rollout history deploy/web"), ContainsRegex("\n1 +- +healthy .*\n2 +- +- .*\n3 +[*] +- "));
  for (const apps::v1::ReplicaSet& set : cluster_.replica_sets().List().value()) {
    if (set.spec().template_().spec().containers(0).image() == "app:1") Lite("delete rs " + set.metadata().name());
  }
  EXPECT_THAT(Lite("rollout history deploy/web"), ContainsRegex("\n1 +- +healthy +<saved> "));
  Lite(Undo(" --last-healthy --from-revision=3"));
  EXPECT_EQ(Image(), "app:1");
}

TEST_F(LiteRolloutTest, ADeferredUndoFailsIfNoControllerActs) {
  Release({"app:1", "app:2"});
  Lite("controller pause deployment");
  EXPECT_THAT(Refusal("rollout undo deploy/web --via=spec-field --timeout=1ms"), HasSubstr("stays in spec.rollbackTo"));
  EXPECT_THAT(Lite("rollout status deploy/web --watch=false"), HasSubstr("the deployment controller has not acted"));
}

TEST_F(LiteRolloutTest, StatusSaysWhyARolloutIsStuck) {
  Release({"app:1"});
  EXPECT_EQ(Lite("rollout status deploy/web"), "deployment \"web\" successfully rolled out\n");
  const std::pair<std::string, std::string> faults[] = {
      {"crash-loop", "CrashLoopBackOff"}, {"image-pull", "ImagePull"}, {"never-ready", "running but not ready"}};
  for (const auto& [fault, expected] : faults) {
    Lite("set image deploy/web app=app:2-" + fault);
    EXPECT_THAT(Refusal("rollout status deploy/web --timeout=1ms"), AllOf(HasSubstr("timed out"), HasSubstr(expected)));
  }
  Lite(R"(patch deploy/web -p {"spec":{"template":{"spec":{"nodeSelector":{"disk":"none"}}}}})");
  Lite("clock advance 11m");
  EXPECT_THAT(Refusal("rollout status deploy/web"),
              AllOf(HasSubstr("exceeded its progress deadline"), HasSubstr("Unschedulable")));
}

TEST_F(LiteRolloutTest, StatusDrawsEachRevisionOnATerminal) {
  Release({"app:1", "app:2-crash-loop"});
  EXPECT_THAT(Attempt("rollout status deploy/web --watch=false", "", 200).out,
              HasSubstr("  revision 2   new   ░░░░░░░░░░··········   0/1 available   app:2-crash-loop\n"
                        "  revision 1   old   ████████████████████   2/2 available   app:1\n"));
}

TEST_F(LiteRolloutTest, StatusFollowsARolloutToItsEndThoughWatchesAreCut) {
  Release({"app:1"});
  Lite(R"(patch deploy/web -p {"spec":{"template":{"metadata":{"annotations":{"sim.skiff/ready-after":"1m"}}}}})");
  Lite("fault add end-watch --resource=pods --times=1");
  const std::jthread mover([this] { EXPECT_TRUE(Ok(cluster_.controls().Advance(std::chrono::minutes(3)))); });
  EXPECT_THAT(Attempt("rollout status deploy/web").out, EndsWith("successfully rolled out\n"));
}

TEST_F(LiteRolloutTest, EachRestartIsARevision) {
  Release({"app:1"});
  Lite("rollout restart deploy/web");
  Lite("rollout restart deploy/web");
  EXPECT_THAT(Lite("rollout history deploy/web --revision=3"), HasSubstr("restartedAt"));
}

TEST_F(LiteRolloutTest, WhyTellsOfTheDeploymentAndWhatItOwnsEvenOnceGone) {
  Release({"app:1", "app:2"});
  Lite("create deployment other --image=app");
  Lite("delete deploy web");
  EXPECT_THAT(Lite("why deployment/web"),
              AllOf(HasSubstr("image: \"app:1\" → \"app:2\""),
                    ContainsRegex("deployment-controller +[a-z]+ replicaset/web-[^\n]*surge"),
                    HasSubstr("create pod/web-"), HasSubstr("delete deployment/web"), Not(HasSubstr("/other"))));
  EXPECT_THAT(Refusal("why deployment/never"), HasSubstr("not found"));
}

}  // namespace
}  // namespace skiff::e2e
