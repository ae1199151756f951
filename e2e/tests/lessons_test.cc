#include "e2e/tests/testing/command_line.h"
#include "lessons/course.h"
#include "lessons/hold.h"
#include "lessons/session.h"
#include "lessons/webhook.h"

namespace skiff::e2e {
namespace {

using lessons::Session;
using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class Lessons : public CommandLineTest {
 protected:
  std::unique_ptr<Session> Open(std::string_view name) {
    return Session::Resume(course_.Find(name).value(), cluster_.client(), cluster_.controls()).value();
  }

  // As a learner who keeps to the lesson, and so must meet no trouble.
  static void PassStep(Session& session) {
    const lessons::Progress& now = session.progress();
    ASSERT_TRUE(now.goals.empty() || !now.reached) << now.heading << " is passed before anything is done";
    for (int runs = 0; runs == 0 || !now.reached; ++runs) {
      ASSERT_TRUE(Ok(session.Solve()));
      ASSERT_EQ(now.trouble, "") << now.heading;
    }
    for (size_t choice = 0; !now.done(); ++choice) {
      ASSERT_TRUE(Ok(session.Answer(choice)));
      EXPECT_EQ(now.done(), session.lesson().steps[now.step].choices[choice].right) << now.question;
    }
    ASSERT_TRUE(Ok(session.Next()));
  }

  std::unique_ptr<Session> OpenAt(std::string_view name, size_t step) {
    std::unique_ptr<Session> session = Open(name);
    for (size_t passed = 0; passed < step; ++passed) PassStep(*session);
    return session;
  }

  void ExpectNothingLeft() {
    EXPECT_THAT(Lite("controller list"), Not(HasSubstr("paused")));
    EXPECT_EQ(Lite("get mutatingwebhookconfigurations,nodes -o name"), "node/node-1\n");
    EXPECT_EQ(Lite("fault list"), "");
  }

  const lessons::Course course_ = lessons::LoadCourse({}).value();
};

// The lesson that runs `skiff explore` needs the real programs, and is walked by the dashboard's tests.
TEST_F(Lessons, EachCanBeLeftAtEveryStepAndStillBeFinished) {
  for (const lessons::Lesson& lesson : course_.lessons) {
    if (lesson.name == "crash-bug") continue;
    SCOPED_TRACE(lesson.name);
    for (size_t step = 0; step < lesson.steps.size(); ++step) {
      const std::unique_ptr<Session> session = Open(lesson.name);
      ASSERT_EQ(session->progress().step, step);
      ASSERT_NO_FATAL_FAILURE(PassStep(*session));
    }
    EXPECT_TRUE(Open(lesson.name)->progress().finished);
    ExpectNothingLeft();
  }
}

TEST_F(Lessons, TheTerminalMarksAndResumesThem) {
  Lite("learn resize --play");
  EXPECT_THAT(Lite("learn versions", "s\nq\n"), HasSubstr("Step 2 of 6"));
  Lite("create configmap mine -n lesson-versions");
  EXPECT_THAT(Lite("learn"), AllOf(ContainsRegex("resize +6 +finished "), ContainsRegex("versions +8 +step 2 of 6 ")));
  EXPECT_THAT(Lite("learn versions", "green and small\n"), AllOf(Not(HasSubstr("Step 1 of")), HasSubstr("Step 3 of")));
  Lite("get configmap mine -n lesson-versions");
  EXPECT_THAT(Lite("learn resize"), HasSubstr("Step 1 of"));
  EXPECT_THAT(Lite("learn"), ContainsRegex("resize +6 +finished; step 1 of 5 "));
}

TEST_F(Lessons, WorkingAheadIsNoDeadEnd) {
  std::unique_ptr<Session> session = OpenAt("reconcile-loop", 3);
  Lite("controller resume replicaset");
  session->Solve().value();
  EXPECT_THAT(session->progress().trouble, HasSubstr("replicaset controller is running"));
  session->Redo().value();
  EXPECT_EQ(session->progress().step, 3U);
  PassStep(*session);

  session.reset();
  session = OpenAt("stuck-rollout", 3);
  Lite("set image deployment/web app=app:9 -n lesson-stuck-rollout");
  session.reset();
  EXPECT_THAT(Lite("learn stuck-rollout", "s\nb\ns\n1\n"),
              ContainsRegex("have not reached its goals. Type b.*Step 5 of"));
}

TEST_F(Lessons, AStepThatCannotBePreparedIsPlacedAndCanBeRedone) {
  const std::unique_ptr<Session> session = OpenAt("versions", 1);
  session->Answer(2).value();
  Lite("delete configmap settings -n lesson-versions");
  EXPECT_THAT(session->Next().error().message,
              ContainsRegex("02-versions.yaml:[0-9]+: steps.2..remember.0.: found no"));
  session->Redo().value();
  EXPECT_EQ(session->progress().step, 2U);
  PassStep(*session);
}

TEST_F(Lessons, AnAnswerThatTheLearnersOwnWayMadeTrueCounts) {
  const std::unique_ptr<Session> session = OpenAt("reconcile-loop", 4);
  Lite("controller resume deployment");
  Lite("controller resume replicaset");
  Lite("scale deployment/web --replicas=10 -n lesson-reconcile-loop");
  Lite("scale deployment/web --replicas=5 -n lesson-reconcile-loop");
  session->Check().value();
  session->Answer(0).value();
  EXPECT_TRUE(session->progress().done());
}

TEST_F(Lessons, OneThatIsOpenedElsewhereTakesOver) {
  std::unique_ptr<Session> first = Open("admission-loop");
  const std::unique_ptr<Session> second = Open("admission-loop");
  EXPECT_TRUE(first->Solve().Is(Reason::kConflict));
  first.reset();
  PassStep(*second);
}

TEST_F(Lessons, OnlyAnAbandonedOneIsClearedUp) {
  const std::unique_ptr<Session> session = Open("admission-loop");
  lessons::Record record =
      lessons::ClearUpAbandonedLessons(cluster_.client(), cluster_.controls())->at("admission-loop");
  EXPECT_EQ(lessons::Webhook::RegisteredNamespaces(cluster_.client())->size(), 1U);

  const TemporaryFolder unlocked = TemporaryFolder::Create().value();
  record.holder = unlocked.path();
  lessons::WriteRecord(cluster_.client(), "admission-loop", record).value();
  Lite("learn");
  ExpectNothingLeft();
}

}  // namespace
}  // namespace skiff::e2e
