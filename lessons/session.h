#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "lessons/action.h"
#include "lessons/lesson.h"

namespace skiff::lessons {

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

  bool answered() const { return question.empty() || (chosen && choices[*chosen].right); }
  bool done() const { return reached && answered(); }
};

// One run of one lesson: the engine behind both the page and the terminal. It judges only by the cluster's state, so
// it makes no difference who does a step, or how. Not thread-safe.
class Session {
 public:
  // Makes the lesson's namespace afresh, and begins the first step. Starting again is the reset.
  static Result<std::unique_ptr<Session>> Start(Lesson lesson, client::Client& client, client::Controls& controls);

  Session(Lesson lesson, client::Client& client, client::Controls& controls);
  // Undoes what reaches beyond the namespace: removes the webhook, and resumes the controllers that were paused
  // during the lesson. The namespace stays, to be explored.
  ~Session();

  const Lesson& lesson() const { return lesson_; }
  const Progress& progress() const { return progress_; }

  // Looks at the cluster. Goals that have been reached stay so.
  Result<> Check();
  // Does the step's actions for the learner, up to the first that is refused, and checks.
  Result<> Solve();
  Result<> Answer(size_t choice);
  // kConflict until the step is done.
  Result<> Next();

 private:
  Result<> RenewNamespace();
  Result<> Begin(size_t index);
  Result<> Remember(const api::Json& query);
  std::vector<Outcome> PerformAll(const api::JsonArray& actions);
  void Release();

  const Lesson lesson_;
  Stage stage_;
  Variables variables_;
  bool holds_cluster_ = false;  // Whatever is paused, the lesson or its learner paused.
  int64_t step_began_at_ = 0;
  Progress progress_;
};

}  // namespace skiff::lessons
