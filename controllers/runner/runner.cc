#include "controllers/runner/runner.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "base/log.h"
#include "proto/core/v1/namespace.pb.h"

namespace skiff::controllers {
namespace {

void ReportAction(v1::StepResult& report, const client::Request& request, const Result<client::Response>& response) {
  v1::Action& action = *report.add_actions();
  action.set_verb(std::string(client::VerbName(request.verb)));
  action.set_resource(request.resource.name);
  action.set_subresource(request.subresource);
  action.set_namespace_(request.namespace_name);
  action.set_name(request.name);
  action.set_reason(request.reason);
  if (!response.ok()) {
    action.set_error(response.error().message);
  } else if (request.name.empty() && response->object) {
    action.set_name(std::string(api::MetaView(*response->object).name()));
  }
}

Outcome OutcomeOfError(const Error& error, std::optional<Time> again_at) {
  const bool lost_race = error.reason == Reason::kConflict;
  return {lost_race ? Outcome::Kind::kLostRace : Outcome::Kind::kFailed, again_at, /*uncertain=*/true};
}

}  // namespace

Runner::Runner(const ControllerDescriptor& entry, Shared& shared)
    : entry_(entry),
      shared_(shared),
      manager_(fmt::format("{}-controller", entry.name)),
      user_("system:serviceaccount:kube-system:" + manager_) {
  Forget();
}

void Runner::Forget() {
  controller_.reset();
  queue_ = {};
  recorder_.emplace(shared_.cache);
  controller_ = entry_.make(
      {shared_.cache, shared_.options, queue_, [this](client::Request request) { return Send(std::move(request)); }});
}

void Runner::Run(const WorkQueue::Item& item, v1::StepResult* report) {
  // Retries cost no cluster time, so only this keeps a write that conflicts for ever from taking a whole core.
  constexpr int kHastyRetries = 100;
  if (item.lost_races > kHastyRetries) SleepUntil(After(std::chrono::milliseconds(5)));
  const Outcome outcome = Reconcile(item, report);
  queue_.Finish(item.key, outcome, shared_.clock.Now());
}

Outcome Runner::Reconcile(const WorkQueue::Item& item, v1::StepResult* report) {
  if (item.uncertain) {
    const Result<> refreshed = Refresh();
    if (!refreshed.ok()) {
      log::Info("{} cannot catch up on {}: {}", manager_, item.key.Text(), refreshed.error().message);
      return OutcomeOfError(refreshed.error(), std::nullopt);
    }
  }
  // The cache may have dropped the object by the time that there is something to say about it.
  std::optional<Object> subject;
  if (const Object* found = shared_.cache.Find(item.key)) subject = *found;

  const Plan plan = controller_->Reconcile(item.key, shared_.clock.Now());
  Progress progress{.report = report};
  Outcome outcome{.again_at = plan.again_at};
  if (const std::optional<Failure> failure = Execute(plan, progress)) {
    log::Debug("{} on {}: {}", manager_, item.key.Text(), failure->error.message);
    outcome = OutcomeOfError(failure->error, plan.again_at);
    if (plan.on_failure) Execute(plan.on_failure(*failure->action, failure->error), progress);
  }
  if (subject && !progress.events.empty()) {
    const std::vector<Action> writes =
        recorder_->Record(ReferenceTo(*subject), progress.events, entry_.component, shared_.clock.Now());
    progress.report = nullptr;
    Execute(writes, progress);  // Events are a courtesy: one that fails is not tried again.
  }
  if (!shared_.informer.Await(progress.revision)) return {Outcome::Kind::kLostRace, plan.again_at, /*uncertain=*/true};
  return outcome;
}

// Brings the cache up to the present, which is after any write of ours that went through. It asks as whoever feeds
// the cache, since a controller may read only its own kinds.
Result<> Runner::Refresh() {
  client::Request request{.verb = client::Verb::kList, .resource = api::ResourceOf<core::v1::Namespace>().id};
  request.list.limit = 1;
  const client::Response present = SKIFF_TRY(shared_.client.Do(std::move(request)));
  if (!shared_.informer.Await(present.revision)) return Fail(Reason::kConflict, "the watch has ended");
  return {};
}

std::optional<Runner::Failure> Runner::Execute(const Plan& plan, Progress& progress) {
  for (const std::vector<Action>& stage : plan.stages) {
    if (std::optional<Failure> failure = Execute(stage, progress)) return failure;
  }
  progress.events.insert(progress.events.end(), plan.events.begin(), plan.events.end());
  return std::nullopt;
}

std::optional<Runner::Failure> Runner::Execute(std::span<const Action> stage, Progress& progress) {
  constexpr size_t kMaxHelpers = 127;
  constexpr size_t kWritesBetweenYields = 64;
  if (stage.empty()) return std::nullopt;
  const size_t helpers = std::min({stage.size() - 1, shared_.spare_fibers, kMaxHelpers});
  shared_.spare_fibers -= helpers;
  std::optional<Failure> failure;
  ForEachConcurrently(stage.size(), helpers + 1, [&](size_t i) {
    // Creations are alike, so one's refusal speaks for the rest.
    if (failure && stage[i].request.verb == client::Verb::kCreate) return;
    const Result<> done = Perform(stage[i], progress);
    if (!done.ok() && !failure) failure = Failure{&stage[i], done.error()};
    // Writes to memory never wait, and so would keep the loop to themselves.
    if (i % kWritesBetweenYields == kWritesBetweenYields - 1) Yield();
  });
  shared_.spare_fibers += helpers;
  return failure;
}

Result<> Runner::Perform(const Action& action, Progress& progress) {
  const Result<client::Response> response = Send(action.request);
  if (progress.report != nullptr) ReportAction(*progress.report, action.request, response);
  if (!response.ok()) return response.error();
  progress.revision = std::max(progress.revision, response->revision);
  if (action.event) {
    Event& event = progress.events.emplace_back(*action.event);
    if (event.ends_in_name && response->object) event.message += api::MetaView(*response->object).name();
  }
  return {};
}

Result<client::Response> Runner::Send(client::Request request) {
  if (shared_.stopping) return Fail(Reason::kServiceUnavailable, "the controllers are stopping");
  request.impersonate.name = user_;
  request.field_manager = manager_;
  return shared_.client.Do(std::move(request));
}

}  // namespace skiff::controllers
