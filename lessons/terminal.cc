#include "lessons/terminal.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <istream>
#include <ostream>

#include "base/grid.h"
#include "base/text.h"
#include "lessons/course.h"
#include "lessons/session.h"

namespace skiff::lessons {
namespace {

constexpr size_t kProseWidth = 88;

volatile std::sig_atomic_t lesson_interrupted = 0;

// While this lives, a signal to stop only breaks off the wait for input, so that the lesson can clean up.
class InterruptGuard {
 public:
  InterruptGuard() {
    lesson_interrupted = 0;
    struct sigaction action = {};
    action.sa_handler = [](int) {
      lesson_interrupted = 1;
      dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);  // For a read that has not quite begun.
    };
    for (auto& [number, previous] : handlers_) sigaction(number, &action, &previous);
  }
  ~InterruptGuard() {
    for (auto& [number, previous] : handlers_) sigaction(number, &previous, nullptr);
  }

 private:
  std::pair<int, struct sigaction> handlers_[4] = {{SIGINT, {}}, {SIGTERM, {}}, {SIGHUP, {}}, {SIGPIPE, {}}};
};

// Writes a lesson's text and the cluster's, none of which can drive the terminal.
class Screen {
 public:
  enum Style { kPlain = 0, kBold = 1, kFaint = 2, kRed = 31, kGreen = 32, kYellow = 33, kCyan = 36 };

  Screen(std::ostream& out, bool color) : out_(out), color_(color) {}

  void Lines(std::string_view text, Style style = kPlain, std::string_view indent = "") {
    for (const std::string_view line : Split(text, '\n')) {
      out_ << indent << (color_ && style ? fmt::format("\x1b[{}m{}\x1b[0m", +style, Printable(line)) : Printable(line))
           << '\n';
    }
  }

  void Prose(std::string text, Style style = kPlain) {
    for (size_t at = text.find("**"); at != std::string::npos; at = text.find("**", at)) text.erase(at, 2);
    std::string line;
    const auto end_line = [&] { Lines(std::exchange(line, ""), style); };
    for (const std::string_view written : Split(text, '\n')) {
      if (Trim(written).empty()) {
        end_line();
        Gap();
      }
      for (const std::string_view word : Split(Trim(written), ' ')) {
        if (line.size() + word.size() >= kProseWidth) end_line();
        line.append(line.empty() ? "" : " ").append(word);
      }
    }
    end_line();
    Gap();
  }

  void Gap() { out_ << '\n'; }
  void Await(std::string_view text) {
    Lines(text, kFaint);
    out_.flush();
  }
  void Prompt(std::string_view text) { out_ << text << "\n> " << std::flush; }

 private:
  std::ostream& out_;
  const bool color_;
};

class Tutor {
 public:
  Tutor(Lesson lesson, client::Client& client, client::Controls& controls, Screen& screen)
      : lesson_(std::move(lesson)), client_(client), controls_(controls), screen_(screen) {}

  Result<> Restart() {
    session_.reset();
    session_ = SKIFF_TRY(Session::Start(lesson_, client_, controls_));
    Welcome();
    return {};
  }

  Result<> Resume() {
    session_ = SKIFF_TRY(Session::Resume(lesson_, client_, controls_));
    if (now().finished) return Restart();
    Welcome();
    return {};
  }

  Result<> Converse(std::istream& in) {
    while (!now().finished && !lesson_interrupted) {
      const bool asking = now().reached && !now().answered();
      screen_.Prompt(fmt::format("{}   s: run it for me   h: hint   b: redo this step   r: reset   q: quit",
                                 asking         ? "number: answer"
                                 : now().done() ? "Enter: go on"
                                                : "Enter: check"));
      std::string line;
      const bool heard = static_cast<bool>(std::getline(in, line));
      screen_.Gap();
      if (!heard || Trim(line) == "q") break;
      const Result<> obeyed = Obey(Trim(line));
      if (!session_ || !(obeyed.Is(Reason::kConflict) || obeyed.Is(Reason::kNotFound))) {
        SKIFF_TRY(obeyed);
        continue;
      }
      screen_.Prose(obeyed.error().message, Screen::kRed);
      OfferRedo("");
    }
    if (!now().finished) screen_.Lines("To go on from here: kubectl-lite learn " + lesson_.name, Screen::kFaint);
    return {};
  }

  Result<> Play() {
    while (!now().finished && !lesson_interrupted) {
      const size_t step = now().step;
      for (int runs = 0; now().step == step && (runs == 0 || !now().reached); ++runs) {
        if (lesson_interrupted) return Interruption();
        if (runs == kMaxRunsOfAStep || (runs > 0 && session_->workbench())) {
          const auto unmet = std::ranges::find(now().goals, false, &GoalState::met) - now().goals.begin();
          return Fail(Reason::kTimeout, "{}: the actions of step {} do not reach its goals",
                      lesson_.PlaceOf(fmt::format("steps[{}].goals[{}]", step, unmet)), step + 1);
        }
        SKIFF_TRY(Solve());
        SKIFF_TRY(Obey(""));
      }
      if (now().step != step) continue;
      const auto right = std::ranges::find(now().choices, true, &Choice::right);
      SKIFF_TRY(Obey(std::to_string(right - now().choices.begin() + 1)));
    }
    return now().finished ? Result<>() : Interruption();
  }

 private:
  const Progress& now() const { return session_->progress(); }

  Error Interruption() const { return Fail(Reason::kServiceUnavailable, "interrupted at step {}", now().step + 1); }

  void Welcome() {
    screen_.Lines(lesson_.title, Screen::kBold);
    screen_.Prose(
        fmt::format("In the namespace {}. Type the commands in another terminal, or have them run for you.{}",
                    lesson_.Namespace(), now().step > 0 ? " You are back where you left; r starts over." : ""),
        Screen::kFaint);
    ShowStep();
  }

  Result<> Solve() {
    SKIFF_TRY(session_->Solve());
    if (now().running) screen_.Await("Running; this takes some seconds.");
    while (now().running && !lesson_interrupted) {
      SleepUntil(After(std::chrono::milliseconds(100)));
      SKIFF_TRY(session_->Check());
    }
    ShowOutcomes();
    return {};
  }

  // By its number, or by its words.
  std::optional<size_t> ChoiceMeantBy(std::string_view word) const {
    const std::vector<Choice>& choices = now().choices;
    for (size_t i = 0; now().reached && !now().answered() && i < choices.size(); ++i) {
      if (word == std::to_string(i + 1)) return i;
      if (EqualIgnoringCase(word, choices[i].text) && ParseInteger<size_t>(word).value_or(SIZE_MAX) > choices.size())
        return i;
    }
    return std::nullopt;
  }

  Result<> Obey(std::string_view word) {
    if (word == "r") return Restart();
    if (word == "b") {
      SKIFF_TRY(session_->Redo());
      ShowStep();
      return {};
    }
    if (word == "h") {
      const std::vector<std::string>& hints = now().hints;
      screen_.Prose(hints.empty() ? "This step has no hint." : hints[hints_shown_++ % hints.size()], Screen::kYellow);
      return {};
    }
    if (word == "s") {
      SKIFF_TRY(session_->Check());
      // Running an undo a second time would take back the first.
      if (now().goals.empty() || !now().reached) SKIFF_TRY(Solve());
    } else if (const std::optional<size_t> chosen = ChoiceMeantBy(word)) {
      SKIFF_TRY(session_->Answer(*chosen));
      const Choice& choice = now().choices[*chosen];
      screen_.Prose((choice.right ? "Right. " : "Not quite. ") + choice.why,
                    choice.right ? Screen::kGreen : Screen::kRed);
      return now().done() ? MoveOn() : Result<>();
    } else if (!word.empty()) {
      screen_.Prose(fmt::format("\"{}\" is not on offer here. Commands go in another terminal.", word), Screen::kRed);
      return {};
    }
    SKIFF_TRY(session_->Check());
    ShowGoalsAndQuestion();
    return now().done() ? MoveOn() : Result<>();
  }

  Result<> MoveOn() {
    if (!now().then.empty()) screen_.Prose(now().then, Screen::kGreen);
    SKIFF_TRY(session_->Next());
    ShowStep();
    return {};
  }

  void ShowStep() {
    hints_shown_ = 0;
    const std::string place =
        now().finished ? "Lesson complete" : fmt::format("Step {} of {}", now().step + 1, lesson_.steps.size());
    screen_.Lines(fmt::format("{}: {}", place, now().heading), Screen::kBold);
    screen_.Prose(now().text);
    // Not indented, so that a here-document can be pasted as it stands.
    for (const std::string& command : now().commands) screen_.Lines(command, Screen::kCyan);
    if (!now().commands.empty()) screen_.Gap();
    ShowGoalsAndQuestion();
  }

  void ShowGoalsAndQuestion() {
    for (const GoalState& goal : now().goals) {
      screen_.Lines((goal.met ? "[x] " : "[ ] ") + goal.says, goal.met ? Screen::kGreen : Screen::kPlain, "  ");
    }
    if (!now().goals.empty()) screen_.Gap();
    if (!now().trouble.empty()) OfferRedo(now().trouble + " ");
    if (!now().reached || now().answered()) return;
    screen_.Prose(now().question, Screen::kBold);
    for (size_t i = 0; i < now().choices.size(); ++i)
      screen_.Lines(fmt::format("  {}. {}", i + 1, now().choices[i].text));
    screen_.Gap();
  }

  void OfferRedo(const std::string& reason) {
    screen_.Prose(reason + "Type b to put the cluster back as the step needs it.", Screen::kYellow);
  }

  void ShowOutcomes() {
    for (const Outcome& outcome : now().outcomes) {
      screen_.Lines(fmt::format("$ {}", Cut(outcome.command, '\n').first), Screen::kFaint);
      for (const std::string& warning : outcome.warnings) screen_.Lines("Warning: " + warning, Screen::kYellow);
      screen_.Lines(outcome.output);
      if (!outcome.error.empty()) screen_.Lines("Error: " + outcome.error, Screen::kRed);
    }
    screen_.Gap();
  }

  const Lesson lesson_;
  client::Client& client_;
  client::Controls& controls_;
  Screen& screen_;
  std::unique_ptr<Session> session_;
  size_t hints_shown_ = 0;
};

void ShowMistakes(const Course& course, Screen& screen) {
  const std::vector<std::string> mistakes = course.Mistakes();
  for (const std::string& mistake : mistakes) screen.Lines("Warning: " + Printable(mistake), Screen::kYellow);
  if (!mistakes.empty()) screen.Gap();
}

std::string StandingIn(const Lesson& lesson, const Records& records) {
  const auto record = records.find(lesson.name);
  if (record == records.end()) return "-";
  const std::optional<size_t> step = StepLeftAt(lesson, record->second);
  const std::string place = step ? fmt::format("step {} of {}", *step + 1, lesson.steps.size()) : "-";
  return !record->second.finished ? place : step ? "finished; " + place : "finished";
}

}  // namespace

Result<> ListLessons(const TerminalOptions& options, std::ostream& out) { return ListLessons(options, {}, out); }

Result<> ListLessons(const TerminalOptions& options, const Records& records, std::ostream& out) {
  const Course course = SKIFF_TRY(LoadCourse(options.lessons_dir));
  Grid grid;
  grid.Add({"NAME", "MINUTES", "PROGRESS", "TITLE"});
  for (const Lesson& each : course.lessons) {
    grid.Add({each.name, std::to_string(each.minutes), StandingIn(each, records), each.title});
  }
  out << grid.Take();
  Screen screen(out, options.color);
  screen.Gap();
  ShowMistakes(course, screen);
  screen.Lines("Start or resume one with: kubectl-lite learn NAME", Screen::kFaint);
  return {};
}

Result<> RunInTerminal(const TerminalOptions& options, client::Client& client, client::Controls& controls,
                       std::istream& in, std::ostream& out) {
  const Course course = SKIFF_TRY(LoadCourse(options.lessons_dir));
  Lesson lesson = SKIFF_TRY(course.Find(options.lesson));
  const InterruptGuard guard;
  Screen screen(out, options.color);
  ShowMistakes(course, screen);
  Tutor tutor(std::move(lesson), client, controls, screen);
  SKIFF_TRY(options.play ? tutor.Restart() : tutor.Resume());
  return options.play ? tutor.Play() : tutor.Converse(in);
}

}  // namespace skiff::lessons
