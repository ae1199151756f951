#include "lessons/session.h"

#include <algorithm>
#include <set>
#include <span>

#include "base/log.h"
#include "base/shell.h"
#include "client/typed.h"
#include "lessons/classroom.h"
#include "lessons/hold.h"
#include "lessons/webhook.h"
#include "lessons/workbench.h"
#include "proto/core/v1/namespace.pb.h"

namespace skiff::lessons {
namespace {

using Names = std::set<std::string, std::less<>>;

bool UsesVerb(const api::JsonArray& actions, std::string_view verb) {
  return std::ranges::any_of(actions, [&](const api::Json& action) { return api::Find(action, verb) != nullptr; });
}

bool UsesAnyVerb(std::span<const Step> steps, std::initializer_list<std::string_view> verbs) {
  return std::ranges::any_of(steps, [&](const Step& step) {
    return std::ranges::any_of(
        verbs, [&](std::string_view verb) { return UsesVerb(step.prepare, verb) || UsesVerb(step.actions, verb); });
  });
}

bool UsesWorkbench(const Lesson& lesson) { return UsesAnyVerb(lesson.steps, {"show", "copy", "explore"}); }

Names PausedAfter(const api::JsonArray& actions, Names paused) {
  for (const api::Json& action : actions) {
    if (api::Find(action, "pause")) paused.emplace(api::TextAt(action, "pause"));
    paused.erase(std::string(api::TextAt(action, "resume")));
  }
  return paused;
}

// The controllers that are paused as a step begins, for a learner who has kept to the lesson.
Names PausedAt(const Lesson& lesson, size_t step) {
  Names paused;
  for (size_t i = 0; i < step; ++i) {
    paused = PausedAfter(lesson.steps[i].actions, PausedAfter(lesson.steps[i].prepare, paused));
  }
  return PausedAfter(lesson.steps[step].prepare, paused);
}

// Whether the step depends on something that leaving the lesson takes away.
bool NeedsRebuilding(const Lesson& lesson, size_t step) {
  return !lesson.nodes.empty() || UsesWorkbench(lesson) || !PausedAt(lesson, step).empty() ||
         UsesAnyVerb(std::span(lesson.steps).first(step + 1), {"webhook", "fault", "snapshot"});
}

}  // namespace

Result<std::unique_ptr<Session>> Session::Start(Lesson lesson, client::Client& client, client::Controls& controls) {
  auto session = std::make_unique<Session>(std::move(lesson), client, controls);
  SKIFF_TRY(session->Rebuild(0));
  return session;
}

Result<std::unique_ptr<Session>> Session::Resume(Lesson lesson, client::Client& client, client::Controls& controls) {
  auto session = std::make_unique<Session>(std::move(lesson), client, controls);
  const Record record = SKIFF_TRY(session->ReadRecord()).value_or(Record());
  const Lesson& own = session->lesson_;
  const std::optional<size_t> step = StepLeftAt(own, record);
  const bool same_edition = record.bookmark && record.bookmark->edition == own.edition;
  if (!same_edition || (step && NeedsRebuilding(own, *step))) {
    const Result<> rebuilt = session->Rebuild(step.value_or(0));
    // A lesson whose steps no longer lead there starts over.
    SKIFF_TRY(rebuilt.Is(Reason::kConflict) && step > 0U ? session->Rebuild(0) : rebuilt);
    return session;
  }
  session->variables_ = record.bookmark->variables;
  session->step_began_at_ = record.bookmark->began_at;
  session->ever_finished_ = record.finished;
  session->Present(step.value_or(own.steps.size()));
  if (step) {
    SKIFF_TRY(session->Claim());
    SKIFF_TRY(session->SavePlace());
  }
  SKIFF_TRY(session->Check());
  return session;
}

Session::Session(Lesson lesson, client::Client& client, client::Controls& controls)
    : lesson_(std::move(lesson)), stage_{client, controls, lesson_.Namespace()} {}

Session::~Session() { Release(); }

Result<std::optional<Record>> Session::ReadRecord() const {
  const auto found = client::Typed<core::v1::Namespace>(stage_.client, "").Get(stage_.namespace_name);
  if (found.Is(Reason::kNotFound)) return std::optional<Record>();
  const meta::v1::ObjectMeta metadata = SKIFF_TRY(found).metadata();
  if (metadata.has_deletion_timestamp() || !metadata.labels().contains(kLessonLabel)) return std::optional<Record>();
  return std::optional(RecordIn(metadata));
}

Result<> Session::SavePlace() {
  return WriteRecord(stage_.client, lesson_.name,
                     {.finished = ever_finished_,
                      .bookmark = Bookmark{progress_.step, step_began_at_, variables_, lesson_.edition},
                      .holder = hold_->folder()});
}

Result<> Session::Claim() {
  if (!hold_) hold_ = SKIFF_TRY(Hold::Take());
  SKIFF_TRY(MakeWayFor(lesson_, stage_.client, stage_.controls));
  holds_cluster_ = true;
  return {};
}

Result<> Session::CheckHold() const {
  const std::optional<Record> record = SKIFF_TRY(ReadRecord());
  if (!record) return Fail(Reason::kNotFound, "The lesson's namespace has been deleted.");
  if (holds_cluster_ && record->holder == hold_->folder()) return {};
  return Fail(Reason::kConflict, "This lesson has made way for one that was opened elsewhere.");
}

void Session::Release() {
  stage_.workbench.reset();
  stage_.webhook.reset();
  if (!std::exchange(holds_cluster_, false)) return;
  // Whoever has taken the cluster over has cleared up, and what is paused now is theirs.
  const std::optional<Record> record = ReadRecord().value_or(std::nullopt);
  if (record && record->holder != hold_->folder()) return;
  const Result<> cleared = ClearUpAfter(lesson_.name, stage_.client, stage_.controls);
  if (!cleared.ok()) log::Warning("cannot clear up after the lesson {}: {}", lesson_.name, cleared.error().message);
}

Result<> Session::Rebuild(size_t step) {
  wanted_step_ = step;
  Release();
  SKIFF_TRY(Claim());
  ever_finished_ |= SKIFF_TRY(ReadRecord()).value_or(Record()).finished;
  SKIFF_TRY(RenewNamespace(lesson_, stage_.client, stage_.controls));
  // The place is kept from the start, in case this is cut short. Without an edition it is only good for rebuilding.
  SKIFF_TRY(WriteRecord(stage_.client, lesson_.name, {ever_finished_, Bookmark{step}, hold_->folder()}));
  SKIFF_TRY(AddNodes(lesson_, stage_.client));
  if (UsesWorkbench(lesson_)) stage_.workbench = SKIFF_TRY(Workbench::Unpack(hold_->folder()));
  LetControllersAct(stage_.controls);  // What every namespace is given must not show in a lesson's watch.
  variables_ = {{"namespace", lesson_.Namespace()}};
  step_began_at_ = 0;
  SKIFF_TRY(Begin(0));
  while (progress_.step < step && SKIFF_TRY(PassForTheLearner())) SKIFF_TRY(Begin(progress_.step + 1));
  wanted_step_.reset();
  SKIFF_TRY(SavePlace());
  return Check();
}

Result<bool> Session::PassForTheLearner() {
  const Step& step = lesson_.steps[progress_.step];
  if (UsesVerb(step.actions, "explore")) return true;  // It is slow, and leaves nothing in the cluster.
  for (int runs = 0; runs < kMaxRunsOfAStep && (runs == 0 || !progress_.reached); ++runs) {
    PerformAll(step.actions);
    SKIFF_TRY(CheckGoals());
  }
  return progress_.reached;
}

Result<> Session::Redo() {
  if (progress_.finished) return Fail(Reason::kConflict, "the lesson is over");
  return Rebuild(wanted_step_.value_or(progress_.step));
}

std::vector<Outcome> Session::PerformAll(const api::JsonArray& actions) {
  std::vector<Outcome> outcomes;
  for (const api::Json& written : actions) {
    outcomes.push_back(Perform(stage_, FilledJson(written, variables_)));
    LetControllersAct(stage_.controls);
    if (!outcomes.back().error.empty()) break;
  }
  return outcomes;
}

Scope Session::scope() const {
  return {stage_.client, stage_.controls, stage_.namespace_name, step_began_at_, stage_.workbench.get()};
}

Result<int64_t> Session::Revision() const {
  client::Request list = client::Typed<core::v1::Namespace>(stage_.client, "").About(client::Verb::kList);
  return SKIFF_TRY(stage_.client.Do(std::move(list))).revision;
}

Result<> Session::Remember(const api::Json& query) {
  const api::JsonArray found = SKIFF_TRY(Select(scope(), FilledJson(query, variables_)));
  const std::string_view field = api::TextAt(query, "field");
  const api::Json* value = found.empty() ? nullptr : api::Find(found.front(), field);
  const std::string text = !value ? "" : value->is_string() ? std::string(value->get_string()) : api::JsonText(*value);
  if (text.empty()) return Fail(Reason::kConflict, "found no {} in {}", field, api::TextAt(query, "in"));
  variables_[std::string(api::TextAt(query, "as"))] = text;
  return {};
}

Result<> Session::Begin(size_t index) {
  const Step& step = lesson_.steps[index];
  const auto failure = [&](std::string_view list, size_t item, std::string_view why) {
    return Fail(Reason::kConflict, "cannot prepare step {}: {}: {}", index + 1,
                lesson_.PlaceOf(fmt::format("steps[{}].{}[{}]", index, list, item)), why);
  };
  const std::vector<Outcome> prepared = PerformAll(step.prepare);
  if (!prepared.empty() && !prepared.back().error.empty()) {
    return failure("prepare", prepared.size() - 1, prepared.back().error);
  }
  for (size_t i = 0; i < step.remember.size(); ++i) {
    if (const Result<> kept = Remember(step.remember[i]); !kept.ok())
      return failure("remember", i, kept.error().message);
  }
  step_began_at_ = SKIFF_TRY(Revision());
  Present(index);
  return {};
}

void Session::Present(size_t index) {
  const auto fill = [&](std::string_view text) { return Filled(text, variables_); };
  ran_in_vain_ = false;
  if (index == lesson_.steps.size()) {
    progress_ = {.step = index, .finished = true, .heading = "What to remember", .text = fill(lesson_.takeaway)};
    return;
  }
  const Step& step = lesson_.steps[index];
  progress_ = {.step = index,
               .heading = fill(step.title),
               .text = fill(step.text),
               .question = fill(step.question),
               .then = fill(step.then)};
  if (stage_.workbench && !step.actions.empty())
    progress_.commands.push_back("cd " + ShellWord(hold_->folder().native()));
  for (const api::Json& action : step.actions) {
    progress_.commands.push_back(CommandFor(FilledJson(action, variables_), stage_.namespace_name));
  }
  for (const std::string& hint : step.hints) progress_.hints.push_back(fill(hint));
  for (const api::Json& goal : step.goals) progress_.goals.push_back({fill(api::TextAt(goal, "says"))});
  for (const Choice& each : step.choices) {
    progress_.choices.push_back({fill(each.text), fill(each.why), each.right, FilledJson(each.right_if, variables_)});
  }
}

Result<> Session::CheckGoals() {
  if (progress_.reached) return {};
  const api::JsonArray& goals = lesson_.steps[progress_.step].goals;
  for (size_t i = 0; i < goals.size(); ++i) {
    progress_.goals[i].met = SKIFF_TRY(IsMet(scope(), FilledJson(goals[i], variables_)));
  }
  progress_.reached = std::all_of(progress_.goals.begin(), progress_.goals.end(), std::mem_fn(&GoalState::met));
  return {};
}

Result<std::string> Session::FindTrouble() const {
  if (wanted_step_) return fmt::format("The cluster is not as step {} needs it.", *wanted_step_ + 1);
  if (progress_.done() || progress_.running) return std::string();
  const Names before = PausedAt(lesson_, progress_.step);
  const Names after = PausedAfter(lesson_.steps[progress_.step].actions, before);
  const v1::ControlState state = SKIFF_TRY(stage_.controls.State());
  for (const v1::ControllerState& controller : state.controllers()) {
    const bool paused = controller.paused();
    if (paused == before.contains(controller.name()) || paused == after.contains(controller.name())) continue;
    return fmt::format("The {} controller is {}, which this step does not expect.", controller.name(),
                       paused ? "paused" : "running");
  }
  return std::string(ran_in_vain_ && !progress_.reached ? "The step's commands have not reached its goals." : "");
}

Result<> Session::Check() {
  if (progress_.finished) return {};
  progress_.running =
      stage_.workbench && !progress_.outcomes.empty() && stage_.workbench->Poll(progress_.outcomes.back());
  const Result<> held = wanted_step_ ? Result<>() : CheckHold();
  progress_.displaced = held.Is(Reason::kConflict);
  if (progress_.displaced || held.Is(Reason::kNotFound)) {
    progress_.trouble = held.error().message;
    return {};
  }
  if (!progress_.running) SKIFF_TRY(CheckGoals());
  progress_.trouble = SKIFF_TRY(FindTrouble());
  return {};
}

Result<> Session::Solve() {
  if (progress_.finished) return Fail(Reason::kConflict, "the lesson is over");
  if (progress_.running) return Fail(Reason::kConflict, "the step's commands are still running");
  SKIFF_TRY(CheckHold());
  const api::JsonArray& actions = lesson_.steps[progress_.step].actions;
  const int64_t before = SKIFF_TRY(Revision());
  progress_.outcomes = PerformAll(actions);
  // Stepping a controller is meant to take several runs, for as long as each gets somewhere.
  ran_in_vain_ = !UsesVerb(actions, "step") || SKIFF_TRY(Revision()) == before;
  return Check();
}

Result<> Session::Answer(size_t choice) {
  if (!progress_.reached || progress_.answered()) return Fail(Reason::kConflict, "no question is open");
  if (choice >= progress_.choices.size()) {
    return Fail(Reason::kBadRequest, "there are {} answers to choose from", progress_.choices.size());
  }
  Choice& chosen = progress_.choices[choice];
  if (!chosen.right && !chosen.right_if.is_null() && SKIFF_TRY(IsMet(scope(), chosen.right_if))) {
    chosen.right = true;
    chosen.why = api::TextAt(chosen.right_if, "says");
  }
  progress_.chosen = choice;
  return Check();
}

Result<> Session::Next() {
  SKIFF_TRY(Check());
  if (!progress_.done()) return Fail(Reason::kConflict, "this step is not done yet");
  SKIFF_TRY(CheckHold());
  const size_t next = progress_.step + 1;
  if (next == lesson_.steps.size()) {
    ever_finished_ = true;
    Present(next);
  } else {
    wanted_step_ = next;
    SKIFF_TRY(Begin(next));
    wanted_step_.reset();
  }
  SKIFF_TRY(SavePlace());
  if (progress_.finished) Release();
  return Check();
}

}  // namespace skiff::lessons
