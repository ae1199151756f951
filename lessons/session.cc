#include "lessons/session.h"

#include <algorithm>

#include "api/object.h"
#include "base/log.h"
#include "client/typed.h"
#include "lessons/query.h"
#include "lessons/webhook.h"
#include "proto/core/v1/namespace.pb.h"
#include "proto/core/v1/pod.pb.h"

namespace skiff::lessons {
namespace {

using namespace std::chrono_literals;

// Marks a namespace as one that a lesson may delete.
constexpr char kLessonLabel[] = "lessons.skiff/lesson";
constexpr auto kNamespacePatience = 30s;

// A cluster that is busy elsewhere is no reason to stop a lesson, so a timeout is passed over.
void LetControllersAct(client::Controls& controls) {
  const Result<> settled = controls.Settle(5s);
  if (!settled.ok()) log::Debug("a lesson carries on unsettled: {}", settled.error().message);
}

}  // namespace

Result<std::unique_ptr<Session>> Session::Start(Lesson lesson, client::Client& client, client::Controls& controls) {
  auto session = std::make_unique<Session>(std::move(lesson), client, controls);
  const v1::ControlState state = SKIFF_TRY(controls.State());
  if (session->lesson_.needs_fixes && !state.fixes()) {
    return Fail(Reason::kConflict, "this lesson relies on skiff's fixes, and the cluster runs with --fixes off");
  }
  for (const v1::ControllerState& controller : state.controllers()) {
    if (controller.paused()) {
      return Fail(Reason::kConflict, "a lesson needs every controller running, and {} is paused; resume it with: {}",
                  controller.name(), CommandFor(api::JsonObject{{"resume", controller.name()}}, ""));
    }
  }
  session->holds_cluster_ = true;
  SKIFF_TRY(session->RenewNamespace());
  SKIFF_TRY(session->Begin(0));
  return session;
}

Session::Session(Lesson lesson, client::Client& client, client::Controls& controls)
    : lesson_(std::move(lesson)),
      stage_{client, controls, lesson_.Namespace()},
      variables_{{"namespace", lesson_.Namespace()}} {}

Session::~Session() { Release(); }

void Session::Release() {
  stage_.webhook.reset();
  if (!std::exchange(holds_cluster_, false)) return;
  const v1::ControlState state = stage_.controls.State().value_or({});
  for (const v1::ControllerState& controller : state.controllers()) {
    const Result<> resumed = controller.paused() ? stage_.controls.Resume(controller.name()) : Result<>();
    if (!resumed.ok()) log::Warning("{} is still paused: {}", controller.name(), resumed.error().message);
  }
}

Result<> Session::RenewNamespace() {
  const std::string& name = stage_.namespace_name;
  SKIFF_TRY(Webhook::Unregister(stage_.client, name));
  const client::Typed<core::v1::Namespace> namespaces(stage_.client, "");
  const Deadline deadline = After(kNamespacePatience);
  for (auto old = namespaces.Get(name); !old.Is(Reason::kNotFound); old = namespaces.Get(name)) {
    const meta::v1::ObjectMeta metadata = SKIFF_TRY(old).metadata();
    if (api::ValueOf(metadata.labels(), kLessonLabel) != lesson_.name) {
      return Fail(Reason::kAlreadyExists, "the namespace {} is not this lesson's, so it is left alone", name);
    }
    if (After(0s) > deadline) return Fail(Reason::kTimeout, "the namespace {} is still being deleted", name);
    if (metadata.has_deletion_timestamp()) {
      // Pods that take their time to stop would wait for ever on a manual clock.
      auto request = client::Typed<core::v1::Pod>(stage_.client, name).About(client::Verb::kDeleteCollection);
      request.delete_options.set_grace_period_seconds(0);
      SKIFF_TRY(stage_.client.Do(std::move(request)));
      SleepUntil(After(20ms));
    } else {
      SKIFF_TRY(namespaces.Delete(name));
    }
    LetControllersAct(stage_.controls);
  }
  core::v1::Namespace fresh;
  fresh.mutable_metadata()->set_name(name);
  (*fresh.mutable_metadata()->mutable_labels())[kLessonLabel] = lesson_.name;
  SKIFF_TRY(namespaces.Create(fresh));
  LetControllersAct(stage_.controls);  // What every namespace is given must not show in a lesson's watch.
  return {};
}

std::vector<Outcome> Session::PerformAll(const api::JsonArray& actions) {
  std::vector<Outcome> outcomes;
  for (const api::Json& written : actions) {
    outcomes.push_back(Perform(stage_, FilledJson(written, variables_)));
    if (!outcomes.back().error.empty()) break;
    LetControllersAct(stage_.controls);
  }
  return outcomes;
}

Result<> Session::Remember(const api::Json& query) {
  const Scope scope{stage_.client, stage_.controls, stage_.namespace_name, step_began_at_};
  const api::JsonArray found = SKIFF_TRY(Select(scope, FilledJson(query, variables_)));
  const std::string_view field = api::TextAt(query, "field");
  const api::Json* value = found.empty() ? nullptr : api::Find(found.front(), field);
  const std::string text = !value ? "" : value->is_string() ? std::string(value->get_string()) : api::JsonText(*value);
  if (text.empty()) {
    return Fail(Reason::kConflict, "the lesson looked for {} in {} and found none; reset it to go on", field,
                api::TextAt(query, "in"));
  }
  variables_[std::string(api::TextAt(query, "as"))] = text;
  return {};
}

Result<> Session::Begin(size_t index) {
  const Step& step = lesson_.steps[index];
  for (const Outcome& outcome : PerformAll(step.prepare)) {
    if (!outcome.error.empty()) return Fail(Reason::kConflict, "cannot prepare step {}: {}", index + 1, outcome.error);
  }
  for (const api::Json& query : step.remember) SKIFF_TRY(Remember(query));
  client::Request list = client::Typed<core::v1::Namespace>(stage_.client, "").About(client::Verb::kList);
  step_began_at_ = SKIFF_TRY(stage_.client.Do(std::move(list))).revision;

  const auto fill = [&](std::string_view text) { return Filled(text, variables_); };
  progress_ = {.step = index,
               .heading = fill(step.title),
               .text = fill(step.text),
               .question = fill(step.question),
               .then = fill(step.then)};
  for (const api::Json& action : step.actions) {
    progress_.commands.push_back(CommandFor(FilledJson(action, variables_), stage_.namespace_name));
  }
  for (const std::string& hint : step.hints) progress_.hints.push_back(fill(hint));
  for (const api::Json& goal : step.goals) progress_.goals.push_back({fill(api::TextAt(goal, "says"))});
  for (const Choice& each : step.choices) progress_.choices.push_back({fill(each.text), fill(each.why), each.right});
  return Check();
}

Result<> Session::Check() {
  if (progress_.finished || progress_.reached) return {};
  const Scope scope{stage_.client, stage_.controls, stage_.namespace_name, step_began_at_};
  const api::JsonArray& goals = lesson_.steps[progress_.step].goals;
  for (size_t i = 0; i < goals.size(); ++i) {
    progress_.goals[i].met = SKIFF_TRY(IsMet(scope, FilledJson(goals[i], variables_)));
  }
  progress_.reached = std::all_of(progress_.goals.begin(), progress_.goals.end(), std::mem_fn(&GoalState::met));
  return {};
}

Result<> Session::Solve() {
  if (progress_.finished) return Fail(Reason::kConflict, "the lesson is over");
  progress_.outcomes = PerformAll(lesson_.steps[progress_.step].actions);
  return Check();
}

Result<> Session::Answer(size_t choice) {
  if (!progress_.reached || progress_.answered()) return Fail(Reason::kConflict, "no question is open");
  if (choice >= progress_.choices.size()) {
    return Fail(Reason::kBadRequest, "there are {} answers to choose from", progress_.choices.size());
  }
  progress_.chosen = choice;
  return {};
}

Result<> Session::Next() {
  SKIFF_TRY(Check());
  if (!progress_.done()) return Fail(Reason::kConflict, "this step is not done yet");
  const size_t next = progress_.step + 1;
  if (next < lesson_.steps.size()) return Begin(next);
  progress_ = {
      .step = next, .finished = true, .heading = "What to remember", .text = Filled(lesson_.takeaway, variables_)};
  Release();
  return {};
}

}  // namespace skiff::lessons
