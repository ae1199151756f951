#include "lessons/lesson.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/file.h"
#include "base/random.h"
#include "lessons/course.h"
#include "lessons/embedded.h"

namespace skiff::lessons {
namespace {

using testing::HasSubstr;

// The step's further fields begin on line 9.
std::string LessonText(std::string_view name, std::string_view step = "    goals: [{says: A pod, in: pods}]\n") {
  return fmt::format(
      "name: {}\ntitle: Mine\nsummary: S\nminutes: 5\ntakeaway: T\nsteps:\n  - title: One\n    text: Go\n{}", name,
      step);
}

std::string ErrorFor(std::string_view step) {
  const Result<Lesson> lesson = ParseLesson("mine.yaml", LessonText("mine", step));
  return lesson.ok() ? "" : lesson.error().message;
}

TEST(Lessons, TheBuiltInOnesAreShortAndEveryStepHasAHint) {
  const std::vector<Lesson> lessons = LoadLessons().value();
  EXPECT_EQ(lessons.size(), 13U);
  for (const Lesson& lesson : lessons) {
    EXPECT_TRUE(lesson.minutes >= 5 && lesson.minutes <= 10) << lesson.name;
    EXPECT_THAT(lesson.doubts, testing::IsEmpty());
    for (const Step& step : lesson.steps) EXPECT_FALSE(step.hints.empty()) << step.title;
  }
}

TEST(Lessons, AMistakeIsPlacedByFileLineAndField) {
  EXPECT_EQ(ErrorFor("    do:\n      - scale: deployment/web\n        replicas: many\n"),
            "mine.yaml:11: steps[0].do[0].replicas: must be a whole number from 0 to 2147483647");
  EXPECT_THAT(ErrorFor("    goal: []\n"), HasSubstr("mine.yaml:9: steps[0].goal: no such field; there are title"));
  EXPECT_THAT(ErrorFor("    goals: [{says: S, in: boats}]\n"), HasSubstr("steps[0].goals[0].in: \"boats\""));
  EXPECT_THAT(ErrorFor("    goals: [{says: S, in: pods, count: some}]\n"), HasSubstr("count: must be a number"));
  EXPECT_THAT(ErrorFor("    goals: ]\n"), testing::StartsWith("mine.yaml:9: invalid YAML"));
  EXPECT_EQ(ErrorFor("    hints: [A]\n    hints: [B]\n"), "mine.yaml:10: steps[0].hints: is given twice");
  EXPECT_THAT(ErrorFor("---\nname: more\n"), testing::StartsWith("mine.yaml:10: a second YAML document"));
  EXPECT_THAT(ErrorFor("    question: Q\n    choices:\n      - {text: Yes}\n"),
              HasSubstr("mine.yaml:11: steps[0].choices[0].text: must be text; put it in quotes"));
  EXPECT_THAT(ErrorFor("    goals:\n      - says: S\n        in: pod/${it}\n"),
              HasSubstr("mine.yaml:11: steps[0].goals[0].in: nothing has been remembered as \"it\""));
  EXPECT_THAT(ErrorFor("    do: [{advance: soon}]\n"), HasSubstr("mine.yaml:9: steps[0].do[0].advance: "));
  EXPECT_THAT(ErrorFor("    do: [{undo: deploy/web, via: post}]\n"), HasSubstr("mine.yaml:9: steps[0].do[0].via: "));
  EXPECT_THAT(ErrorFor("    do: [{drain: node-1}]\n"), HasSubstr("steps[0].do[0].drain: must be ${namespace}-NAME"));
  EXPECT_THAT(ParseLesson("f", "# Nothing yet.\n").error().message, testing::StartsWith("f:1: name: is required"));
}

TEST(Lessons, AFieldThatTheKindLacksIsPlacedAndTheLessonStillLoads) {
  const Result<Lesson> lesson =
      ParseLesson("f", LessonText("mine", R"(    do: [{patch: deploy/web, with: {spec: {replica: 2}}}]
    goals:
      - {says: S, in: deploy/web, match: {status: {replicas: ">= 1", readyReplica: 2}}}
      - {says: S, in: writes, match: {who: me, object: {any: thing}}}
)"));
  EXPECT_THAT(lesson->doubts, testing::ElementsAre("f:9: steps[0].do[0].with.spec.replica: no such field",
                                                   "f:11: steps[0].goals[0].match.status.readyReplica: no such field",
                                                   "f:12: steps[0].goals[1].match.who: no such field"));
}

TEST(Lessons, ABadFileHoldsUpNoOther) {
  const TemporaryFolder folder = TemporaryFolder::Create().value();
  WritePrivateFile(folder.path() / "a.yaml", "name: broken\ncolour: red\n").value();
  WritePrivateFile(folder.path() / "b.yaml", LessonText("mine")).value();
  WritePrivateFile(folder.path() / "c.yaml", LessonText("mine")).value();
  std::filesystem::create_symlink("gone", folder.path() / "d.yaml");
  const Course course = LoadCourse(folder.path()).value();
  EXPECT_TRUE(course.Find("mine").ok());
  EXPECT_THAT(course.Mistakes(), testing::ElementsAre(HasSubstr("a.yaml:2: colour: "), HasSubstr("c.yaml:1: name: "),
                                                      HasSubstr("d.yaml: No such file")));
  EXPECT_THAT(course.Find("broken").error().message, HasSubstr("a.yaml:2: colour: "));
}

TEST(Lessons, AStepThatCouldNeverBeCheckedOrPassedIsRefused) {
  EXPECT_THAT(ErrorFor(""), HasSubstr("needs goals or a question"));
  EXPECT_THAT(ErrorFor("    question: Q\n    choices: [{text: A}]\n"), HasSubstr("one of them must be `right: true`"));
  EXPECT_THAT(ParseLesson("f", LessonText("Not_A_Label")).error().message, HasSubstr("f:1: name: gives the namespace"));
}

TEST(Lessons, FillsOnlyKnownVariablesAndOnlyOnce) {
  EXPECT_EQ(Filled("${a}/${b} ${c} ${", {{"a", "${b}"}, {"b", "2"}}), "${b}/2 ${c} ${");
}

TEST(Lessons, AFolderAddsLessonsAndReplacesThoseOfTheSameName) {
  const TemporaryFolder folder = TemporaryFolder::Create().value();
  WritePrivateFile(folder.path() / "a.yaml", LessonText("mine")).value();
  WritePrivateFile(folder.path() / "b.yml", LessonText("resize")).value();
  WritePrivateFile(folder.path() / "notes.txt", "not a lesson").value();
  const std::vector<Lesson> lessons = LoadLessons(folder.path()).value();
  EXPECT_EQ(lessons.size(), 14U);
  EXPECT_EQ(lessons.back().name, "mine");
  EXPECT_EQ(FindLesson(lessons, "resize")->title, "Mine");
  EXPECT_THAT(FindLesson(lessons, "other").error().message, HasSubstr("there are reconcile-loop, versions"));

  WritePrivateFile(folder.path() / "c.yaml", LessonText("mine")).value();
  EXPECT_THAT(LoadLessons(folder.path()).error().message, HasSubstr("are both called \"mine\""));
  EXPECT_THAT(LoadLessons(folder.path() / "missing").error().message, HasSubstr("cannot read the lessons in"));
}

TEST(Lessons, ADamagedFileIsReadOrRefusedByName) {
  Random random(7);
  for (const EmbeddedFile& file : BuiltinLessonFiles()) {
    for (int round = 0; round < 20; ++round) {
      std::string damaged(file.content);
      damaged.erase(random.Below(damaged.size()), 1 + random.Below(40));
      const Result<Lesson> lesson = ParseLesson("damaged", damaged);
      EXPECT_TRUE(lesson.ok() ? !lesson->steps.empty() : lesson.error().message.starts_with("damaged:")) << damaged;
    }
  }
}

}  // namespace
}  // namespace skiff::lessons
