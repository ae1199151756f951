#include "explore/analysis/report.h"

#include <gmock/gmock.h>

#include "explore/analysis/testing/recordings.h"

namespace skiff::explore {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

Report ReportWithOneFinding() {
  const Recording usual = Story().Write("maps/a", "{size: 1}").Write("maps/a", "{size: 2}").run;
  const Names names({usual});
  const std::vector<Plan> plans = MakePlans({usual}, names, {Fault::kCrash}).plans;
  const Finding finding{{Symptom::kEndState, {"maps/default/a"}, {"maps/default/a has <\x1b[2J>"}},
                        "skiff explore --replay it",
                        WritesJson(Story().Write("maps/a").run, names, plans[0]),
                        WritesJson(usual, names, plans[0])};
  return {{{.plan = plans[0], .struck = true, .verdict = finding.verdict, .finding = finding}, {.plan = plans[1]}}, 2};
}

TEST(Report, TellsTheFaultTheWriteTheDifferenceAndTheReplay) {
  EXPECT_THAT(ReportText(ReportWithOneFinding()),
              AllOf(HasSubstr("end-state after crash"), HasSubstr("the controller's 1st create of maps/default/a"),
                    HasSubstr("maps/default/a has <"), HasSubstr("skiff explore --replay it\n"),
                    HasSubstr("1 finding in 2 plans"), HasSubstr("2 pruned (50%)"), Not(HasSubstr("\x1b"))));
}

TEST(Report, HasTheWritesOfBothRunsInJson) {
  const api::Json report = api::ParseJson(ReportJson(ReportWithOneFinding())).value();
  const api::Json& finding = api::ArrayAt(report, "findings").at(0);
  EXPECT_EQ(api::TextAt(finding, "plan"), "crash-create:maps/default/a:1");
  EXPECT_TRUE(api::FlagAt(api::ArrayAt(finding, "writes.disturbed").at(0), "planned"));
  EXPECT_EQ(api::ArrayAt(finding, "writes.undisturbed").at(1).at("changes"),
            api::Flow("[{path: size, before: '1', after: '2'}]"));
}

TEST(Report, MarksTheWritesThatDifferAmongUndisturbedRuns) {
  const auto writes = [](const Recording& run) { return WritesJson(run, {}, {}); };
  const api::Json first = writes(Story().Write("maps/a", "{size: 1}").Write("maps/b", "{size: 1}").Write("maps/c").run);
  const api::Json second = writes(Story().Write("maps/a", "{size: 1}").Write("maps/b", "{size: 2}").run);
  const api::Json marked = WithChanceMarked(first, {first, second});
  EXPECT_EQ(api::TextAt(marked.at(0), "varies"), "");
  EXPECT_EQ(api::TextAt(marked.at(1), "varies"), "changes");
  EXPECT_EQ(api::TextAt(marked.at(2), "varies"), "presence");
}

TEST(Report, EscapesTextInJunitAndSkipsPlansWhoseWriteDidNotCome) {
  EXPECT_THAT(ReportJunit(ReportWithOneFinding()),
              AllOf(HasSubstr(R"(tests="2" failures="1" skipped="1")"), HasSubstr("has &#60;"), HasSubstr("<skipped"),
                    Not(HasSubstr("\x1b"))));
}

}  // namespace
}  // namespace skiff::explore
