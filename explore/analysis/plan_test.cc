#include "explore/analysis/plan.h"

#include <gmock/gmock.h>

#include "explore/analysis/testing/recordings.h"

namespace skiff::explore {
namespace {

using ::testing::ElementsAre;

// And last, how many were pruned.
std::vector<std::string> PlanNames(const std::vector<Recording>& runs, Fault fault) {
  const Plans made = MakePlans(runs, Names(runs), {fault});
  std::vector<std::string> names;
  for (const Plan& plan : made.plans) names.push_back(plan.Name());
  names.push_back(std::to_string(made.pruned));
  return names;
}

TEST(Plans, StrikeEachWriteOfTheControllerThatEveryRunHas) {
  const auto story = [](const std::string& pod) {
    return Story()
        .Write("apps/a", "{}", Author::kWorkload)
        .Write(pod, "{metadata: {generateName: a-}}")
        .Write("apps/a");
  };
  const std::vector<Recording> runs = {story("pods/a-bbbbb").Write("apps/a").run, story("pods/a-ccccc").run};
  EXPECT_THAT(PlanNames(runs, Fault::kCrash),
              ElementsAre("crash-create:pods/default/a-:1", "crash-update:apps/default/a:1", "0"));
  EXPECT_THAT(PlanNames(runs, Fault::kRefusal),
              ElementsAre("refusal-500-create:pods/default/a-:1", "refusal-409-update:apps/default/a:1",
                          "refusal-500-update:apps/default/a:1", "0"));
}

TEST(Plans, HoldOnlyEventsThatAreSentAndPastAWriteOnlyIfOneFollows) {
  Recording run =
      Story().Write("maps/a").Write("apps/a", "{}", Author::kWorkload).Write("maps/unselected").Write("pods/a").run;
  run.changes[2].sent = run.changes[3].sent = false;
  EXPECT_THAT(PlanNames({run}, Fault::kStale),
              ElementsAre("stale-create:maps/default/a:1", "stale-long-create:maps/default/a:1",
                          "stale-workload-create:apps/default/a:1", "3"));
}

TEST(Plans, RewindOnlyToStatesThatAListCanShow) {
  Recording run = Story().Write("apps/a").Write("maps/a").Write("apps/a").run;
  EXPECT_THAT(PlanNames({run}, Fault::kRewind), ElementsAre("rewind-create:apps/default/a:1", "2"));
  run.listed_at_any_age = {"apps"};
  EXPECT_THAT(PlanNames({run}, Fault::kRewind),
              ElementsAre("rewind-create:apps/default/a:1", "rewind-update:apps/default/a:1", "1"));
}

TEST(Plans, AreFoundByNameEvenIfPrunedOrInOneRunAlone) {
  const std::vector<Recording> runs = {Story().Write("maps/a").run, Story().Write("maps/a").Write("maps/a").run};
  const std::optional<Plan> plan = FindPlan(runs, Names(runs), "missed-long-update:maps/default/a:1");
  ASSERT_TRUE(plan);
  EXPECT_EQ(plan->moment.Text(), "the controller's 1st update of maps/default/a");
  EXPECT_FALSE(FindPlan(runs, Names(runs), "crash-update:maps/default/a:2"));
}

}  // namespace
}  // namespace skiff::explore
