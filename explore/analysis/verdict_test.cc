#include "explore/analysis/verdict.h"

#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include "explore/analysis/testing/recordings.h"

namespace skiff::explore {
namespace {

using namespace std::chrono_literals;

class VerdictTest : public ::testing::Test {
 protected:
  std::string Judged() const {
    const std::optional<Verdict> verdict = Judge(Baseline::Learn({usual_.run}).value(), story_.run, 9s);
    return verdict ? fmt::format("{} {}", SymptomName(verdict->symptom), fmt::join(verdict->objects, " ")) : "nothing";
  }

  Story usual_ = Story().Write("maps/a").Delete("maps/a").Write("maps/a");
  Story story_ = usual_;
};

TEST_F(VerdictTest, AnObjectIsReplacedOnlyIfDeletedMoreOftenThanUsual) {
  EXPECT_EQ(Judged(), "nothing");
  story_.Delete("maps/a");
  EXPECT_EQ(Judged(), "end-state maps/default/a");
  story_.Write("maps/a");
  EXPECT_EQ(Judged(), "replaced maps/default/a");
  story_.run.struck = false;
  EXPECT_EQ(Judged(), "nothing");
}

TEST_F(VerdictTest, AWorkloadThatFailsDuringAHoldIsNoFindingOfItsOwn) {
  story_.run.workload_status = 1;
  EXPECT_EQ(Judged(), "workload-failed ");
  story_.run.workload_was_misled = true;
  EXPECT_EQ(Judged(), "nothing");
  story_.run.last_quiet = 1s;
  story_.run.last_attempts[Story::KeyNamed("maps/a")] = 9s;
  EXPECT_EQ(Judged(), "never-quiet maps/default/a");
}

TEST_F(VerdictTest, LateWritesAreNeverQuietUnlessUndisturbedRunsHaveThemToo) {
  story_.Write("maps/b");
  story_.run.last_attempts[Story::KeyNamed("maps/a")] = 1s;
  EXPECT_EQ(Judged(), "end-state maps/default/b");
  story_.run.last_attempts[Story::KeyNamed("maps/a")] = 9s;
  EXPECT_EQ(Judged(), "never-quiet maps/default/a");
  usual_.run.last_attempts = story_.run.last_attempts;
  EXPECT_EQ(Judged(), "end-state maps/default/b");
}

TEST_F(VerdictTest, AControllerThatGoesOnExitingIsNeverQuiet) {
  story_.run.exits = {8s, 9s};
  EXPECT_EQ(Judged(), "nothing");
  story_.run.last_quiet = 1s;
  story_.run.controller_output = "panic\n";
  EXPECT_EQ(Judged(), "never-quiet ");
  EXPECT_THAT(CheckWentQuiet(story_.run, 9s),
              api::FailsSaying(Reason::kTimeout, "goes on exiting; its last output:\n  | panic"));
}

}  // namespace
}  // namespace skiff::explore
