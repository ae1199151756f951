#include <gmock/gmock.h>

#include "controllers/history/report.h"
#include "controllers/history/revisions.h"
#include "controllers/testing/sets.h"

namespace skiff::controllers {
namespace {

using namespace std::chrono_literals;
using apps::v1::ControllerRevision;
using apps::v1::StatefulSet;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

class SetHistoryTest : public ::testing::Test {
 protected:
  void SetImage(const char* image) {
    state_.set.mutable_spec()->mutable_template_()->mutable_spec()->mutable_containers(0)->set_image(image);
  }

  static void Annotate(auto& object, const char* key, const char* value) {
    (*object.mutable_metadata()->mutable_annotations())[key] = value;
  }

  std::optional<Plan> Revised() { return PlanUpdateRevision(state_, FindUpdateRevision(state_)); }

  Plan Reported(RolloutStage stage, Duration elapsed) {
    return WithSetReport({}, state_, state_.revisions.back(), {.set = state_.set, .stage = stage}, pods_,
                         kNoon + elapsed);
  }

  // Stores the status, and returns the reason of the condition.
  std::string ProgressAfter(Duration elapsed, RolloutStage stage = RolloutStage::kUnderWay) {
    const Plan plan = Reported(stage, elapsed);
    if (!plan.stages.empty()) state_.set = Written<StatefulSet>(plan, plan.stages.size() - 1);
    return state_.set.status().conditions().empty() ? "" : state_.set.status().conditions(0).reason();
  }

  void AskForDeadline() {
    Annotate(state_.set, api::kProgressDeadlineAnnotation, "5m");
    Annotate(state_.set, api::kAutoRollbackAnnotation, "true");
    RecordSetInRevision(state_.set.metadata(), state_.revisions.back());
  }

  SetState<StatefulSet> state_ = SetWithHistory<StatefulSet>("", 4);
  PodTally pods_;
};

TEST_F(SetHistoryTest, MakesRenumbersOrRenamesTheUpdateRevision) {
  EXPECT_FALSE(Revised());
  SetImage("app:2");
  EXPECT_THAT(Outline(*Revised()), ElementsAre("update controllerrevisions web-r2"));
  EXPECT_EQ(Written<ControllerRevision>(*Revised()).revision(), 5);
  SetImage("app:9");
  EXPECT_THAT(Outline(*Revised()), ElementsAre("create controllerrevisions"));
  const auto made = Written<ControllerRevision>(*Revised());
  EXPECT_EQ(made.revision(), 5);

  state_.is_revision_name_taken = [&](std::string_view name) { return name == made.metadata().name(); };
  state_.set = Written<StatefulSet>(*Revised());
  EXPECT_EQ(state_.set.status().collision_count(), 1);
  EXPECT_THAT(Outline(*Revised()), ElementsAre("create controllerrevisions"));
}

TEST_F(SetHistoryTest, PrunesTheUnusedButSparesTheLastHealthyUntilTheRolloutEnds) {
  const auto pruned = [&](bool complete) {
    return Outline({.stages = {PruneRevisions(state_, state_.revisions.back(), pods_, complete)}});
  };
  state_.set.mutable_spec()->set_revision_history_limit(1);
  pods_.revisions_in_use.insert("web-r2");
  Annotate(state_.revisions[0], api::kHealthyAnnotation, "true");
  EXPECT_THAT(pruned(false), IsEmpty());
  EXPECT_THAT(pruned(true), ElementsAre("delete controllerrevisions web-r1"));
  state_.fixes = false;
  EXPECT_THAT(pruned(false), ElementsAre("delete controllerrevisions web-r1"));
}

TEST_F(SetHistoryTest, TheDeadlineRunsFromTheLastProgressAndNotWhileHeldOrAfterTheEnd) {
  EXPECT_EQ(ProgressAfter(0s), "");
  AskForDeadline();
  EXPECT_EQ(ProgressAfter(0s), "RollingOut");
  EXPECT_EQ(Reported(RolloutStage::kUnderWay, 1min).again_at, kNoon + 301s);
  Object pod = SetPod("web-0", "web-r4", 'U');
  pod.created = api::Timestamp(kNoon + 4min).seconds();
  pods_.last_progress = RunningPodTally::EntryFor(pod, "web-r4", true, 0, kNoon).progress;
  EXPECT_EQ(ProgressAfter(9min), "RollingOut");
  EXPECT_EQ(ProgressAfter(10min, RolloutStage::kHeld), "RolloutHeld");
  EXPECT_EQ(ProgressAfter(1h), "RollingOut");
  EXPECT_EQ(ProgressAfter(66min), "ProgressDeadlineExceeded");
  EXPECT_EQ(ProgressAfter(67min), "ProgressDeadlineExceeded");
  EXPECT_EQ(ProgressAfter(68min, RolloutStage::kComplete), "RolloutComplete");
  EXPECT_EQ(ProgressAfter(9h), "RolloutComplete");
  state_.revisions.back().set_revision(5);
  EXPECT_EQ(ProgressAfter(9h), "RollingOut");
}

TEST_F(SetHistoryTest, AMissedDeadlineReturnsToTheLastHealthyRevisionUnlessThatIsHowItGotHere) {
  AskForDeadline();
  Annotate(state_.revisions[1], api::kHealthyAnnotation, "true");
  ProgressAfter(0s);
  ProgressAfter(6min);
  const Plan plan = Reported(RolloutStage::kUnderWay, 6min);
  ASSERT_THAT(Outline(plan), ElementsAre("update controllerrevisions web-r4", "update statefulsets web"));
  EXPECT_EQ(Written<StatefulSet>(plan, 1).spec().template_().spec().containers(0).image(), "app:2");
  Annotate(state_.revisions[2], api::kAbandonedAnnotation, "3");
  EXPECT_THAT(Outline(Reported(RolloutStage::kUnderWay, 6min)), IsEmpty());
}

}  // namespace
}  // namespace skiff::controllers
