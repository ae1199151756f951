#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "lessons/action.h"
#include "lessons/lesson.h"
#include "lessons/query.h"
#include "lessons/record.h"

namespace skiff::lessons {

class Hold;

struct GoalState {
  std::string says;
  bool met = false;
};

// Where the learner stands, with every variable filled in.
struct Progress {
  size_t step = 0;
  bool finished = false;  // Past the last step. The text is then the lesson's takeaway.
  std::string heading;
  std::string text;
  std::vector<std::string> commands;
  std::vector<std::string> hints;
  std::vector<Outcome> outcomes;  // Of the last Solve.
  std::vector<GoalState> goals;
  bool reached = false;  // The goals have all been met at once, so the question is open.
  std::string question;
  std::vector<Choice> choices;
  std::optional<size_t> chosen;
  std::string then;
  bool running = false;    // The last Solve goes on in the background, until a Check finds that it has ended.
  bool displaced = false;  // It has made way for a lesson that was opened elsewhere.
  std::string trouble;     // Why the step may be impossible as things stand. Redo is the way out.

  bool answered() const { return question.empty() || (chosen && choices[*chosen].right); }
  bool done() const { return reached && answered(); }
};

// A step such as "step the controller until…" takes several runs.
inline constexpr int kMaxRunsOfAStep = 30;

// One run of one lesson: the engine behind both the page and the terminal. It judges only by the cluster's state, so
// it makes no difference who does a step, or how. Not thread-safe.
class Session {
 public:
  // Makes the lesson's namespace afresh, and begins the first step. Starting again is the reset.
  static Result<std::unique_ptr<Session>> Start(Lesson lesson, client::Client& client, client::Controls& controls);
  // Goes to where the lesson was left, which may be its end; or else starts it. The namespace stays as it was left,
  // unless the step needs something that leaving took away, such as a paused controller. Then this is as Redo.
  static Result<std::unique_ptr<Session>> Resume(Lesson lesson, client::Client& client, client::Controls& controls);

  Session(Lesson lesson, client::Client& client, client::Controls& controls);
  // Undoes what reaches beyond the namespace, as hold.h describes. The namespace stays, to be explored.
  ~Session();

  const Lesson& lesson() const { return lesson_; }
  const Progress& progress() const { return progress_; }
  // Null unless the lesson has one.
  const Workbench* workbench() const { return stage_.workbench.get(); }

  // Looks at the cluster. Goals that have been reached stay so.
  Result<> Check();
  // Does the step's actions for the learner, up to the first that is refused, and checks.
  Result<> Solve();
  Result<> Answer(size_t choice);
  // kConflict until the step is done.
  Result<> Next();
  // The way out of any trouble: makes the namespace afresh, does the earlier steps for the learner, and begins this one
  // again, or the one that Next could not. It stops sooner at a step that its own actions do not pass.
  Result<> Redo();

 private:
  // Nothing if the lesson has no namespace.
  Result<std::optional<Record>> ReadRecord() const;
  Result<> SavePlace();
  Result<> Claim();
  // kConflict if the cluster is no longer this session's, and kNotFound if the namespace is gone.
  Result<> CheckHold() const;
  void Release();

  Result<> Rebuild(size_t step);
  Result<bool> PassForTheLearner();
  Result<> Begin(size_t index);
  Result<> Remember(const api::Json& query);
  void Present(size_t index);
  std::vector<Outcome> PerformAll(const api::JsonArray& actions);
  Result<> CheckGoals();
  Result<std::string> FindTrouble() const;
  Scope scope() const;
  Result<int64_t> Revision() const;

  const Lesson lesson_;
  std::unique_ptr<Hold> hold_;
  Stage stage_;
  Variables variables_;
  bool holds_cluster_ = false;  // Whatever is paused, the lesson or its learner paused.
  bool ever_finished_ = false;
  bool ran_in_vain_ = false;           // Running the step's actions once more would not help.
  std::optional<size_t> wanted_step_;  // One that could not be begun.
  int64_t step_began_at_ = 0;
  Progress progress_;
};

}  // namespace skiff::lessons
