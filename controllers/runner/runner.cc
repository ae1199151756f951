#include "controllers/runner/runner.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "base/recover.h"
#include "client/timeline.h"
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

// Stands in the queue for the Events that are to be written in the background. No object has an empty name.
const Key& BackgroundEventsKey() {
  static const Key key = KeyFor<core::v1::Event>("", "");
  return key;
}

}  // namespace

client::EventRecorder EventRecorderFor(const ControllerDescriptor& descriptor, const Cache& cache) {
  const auto find = [&cache](std::string_view namespace_name, std::string_view name) {
    const Object* stored = cache.Find(KeyFor<core::v1::Event>(namespace_name, name));
    return stored != nullptr ? std::optional(stored->Decode<core::v1::Event>()) : std::nullopt;
  };
  return client::EventRecorder({descriptor.component, descriptor.host, descriptor.name_event, find});
}

client::Occurrence OccurrenceOf(const core::v1::ObjectReference& subject, const Event& event, Time now) {
  return {subject, event.type == Event::Type::kWarning, event.reason, event.message, now};
}

Runner::Runner(const ControllerDescriptor& descriptor, Shared& shared)
    : descriptor_(descriptor),
      shared_(shared),
      field_manager_(fmt::format("{}-controller", descriptor.name)),
      user_("system:serviceaccount:kube-system:" + field_manager_),
      failures_(descriptor.name, shared.options.failure_metrics) {
  Reset();
}

void Runner::Reset() {
  controller_.reset();
  queue_ = {};
  failures_.Clear();
  background_events_.clear();
  recorder_ = EventRecorderFor(descriptor_, shared_.cache);
  controller_ = descriptor_.make({
      .cache = shared_.cache,
      .options = shared_.options,
      .queue = queue_,
      .read = [this](client::Request request) { return Send(std::move(request)); },
      .enqueue = [this](Key key) { Enqueue(std::move(key)); },
      .record = [this](const core::v1::ObjectReference& subject, const Event& event,
                       Time now) { RecordInBackground(OccurrenceOf(subject, event, now)); },
      .clock = &shared_.clock,
  });
}

void Runner::Run(const WorkQueue::Item& item, v1::StepResult* report) {
  // Retries cost no cluster time, so only this keeps a write that conflicts for ever from taking a whole core.
  constexpr int kMaxImmediateRetries = 100;
  if (item.lost_races > kMaxImmediateRetries) SleepUntil(After(std::chrono::milliseconds(5)));
  const Result<Outcome> outcome = Recovering([&]() -> Result<Outcome> {
    return item.key == BackgroundEventsKey() ? WriteBackgroundEvents() : Reconcile(item, report);
  });
  if (!outcome.ok()) failures_.Failed(item.key, "reconcile", outcome.error());
  queue_.Finish(item.key, outcome.ok() ? *outcome : OutcomeOfError(outcome.error(), std::nullopt), shared_.clock.Now());
}

Outcome Runner::Reconcile(const WorkQueue::Item& item, v1::StepResult* report) {
  if (item.uncertain) {
    const Result<> refreshed = Refresh();
    if (!refreshed.ok()) {
      if (!shared_.stopping) failures_.Failed(item.key, "catch up with the cluster", refreshed.error());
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
    outcome = OutcomeOfError(failure->error, plan.again_at);
    HandleFailure(item.key, plan, *failure, progress);
  } else {
    failures_.Succeeded(item.key);
  }
  if (subject) RecordEvents(*subject, progress);
  if (!shared_.informer.Await(progress.revision)) return {Outcome::Kind::kLostRace, plan.again_at, /*uncertain=*/true};
  return outcome;
}

// Where the plan has an Event of its own for the failure, as Kubernetes does, there is no second one.
void Runner::HandleFailure(const Key& key, const Plan& plan, const Failure& failure, Progress& progress) {
  if (shared_.stopping) return;
  const std::optional<std::string> message = failures_.Failed(key, AttemptOf(failure.action->request), failure.error);
  if (plan.on_failure) {
    Plan rest = plan.on_failure(*failure.action, failure.error);
    for (Event& event : std::exchange(rest.events, {})) {
      (event.type == Event::Type::kWarning ? progress.failure_events : rest.events).push_back(std::move(event));
    }
    if (Execute(rest, progress)) progress.failure_events.clear();
  }
  if (message && progress.failure_events.empty()) progress.failure_events = {WarningEvent("FailedWrite", *message)};
}

// One that fails is not tried again.
void Runner::RecordEvents(const Object& subject, Progress& progress) {
  if (progress.events.empty() && progress.failure_events.empty()) return;
  const core::v1::ObjectReference reference = client::ReferenceTo(subject.resource->type, subject.meta());
  const auto writes_of = [&, now = shared_.clock.Now()](const std::vector<Event>& events) {
    std::vector<client::Occurrence> occurrences;
    occurrences.reserve(events.size());
    for (const Event& event : events) occurrences.push_back(OccurrenceOf(reference, event, now));
    return EventWrites(std::move(occurrences));
  };
  progress.report = nullptr;
  Execute(writes_of(progress.events), progress);
  for (Action& write : writes_of(progress.failure_events)) {
    write.request.reason.insert(0, client::kFailedWritePrefix);
    if (Perform(write, progress).ok() || shared_.stopping) continue;
    // What refuses the controller's other writes may refuse this one too, and not the manager's.
    const Result<client::Response> response = shared_.client.Do(std::move(write.request));
    if (response.ok()) progress.revision = std::max(progress.revision, response->revision);
  }
}

void Runner::Enqueue(Key key) {
  queue_.Add(std::move(key));
  shared_.on_enqueue();
}

void Runner::RecordInBackground(client::Occurrence occurrence) {
  constexpr size_t kMaxQueuedEvents = 1000;
  if (background_events_.size() < kMaxQueuedEvents) background_events_.push_back(std::move(occurrence));
  Enqueue(BackgroundEventsKey());
}

// Like any key, it waits for its own writes, so the next batch finds the Events whose counts it raises.
Outcome Runner::WriteBackgroundEvents() {
  Progress progress;
  for (const Action& write : EventWrites(std::exchange(background_events_, {}))) {
    const Result<> written = Perform(write, progress);
    if (written.ok()) {
      failures_.Succeeded(BackgroundEventsKey());
    } else if (!shared_.stopping) {
      failures_.Failed(BackgroundEventsKey(), AttemptOf(write.request), written.error());
    }
  }
  shared_.informer.Await(progress.revision);
  return {};
}

std::vector<Action> Runner::EventWrites(std::vector<client::Occurrence> occurrences) {
  std::erase_if(occurrences, [this](const client::Occurrence& occurrence) {
    return shared_.cache.IsNamespaceTerminating(occurrence.subject.namespace_());
  });
  std::vector<Action> writes;
  for (client::Request& write : recorder_->Record(occurrences, shared_.cache.revision()))
    writes.push_back({std::move(write)});
  return writes;
}

// Brings the cache up to the present, which is after any write of ours that went through. It asks as the informer
// does, since a controller may read only its own kinds.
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
  constexpr size_t kMaxExtraFibers = 127;
  constexpr size_t kWritesBetweenYields = 64;
  if (stage.empty()) return std::nullopt;
  const size_t extra_fibers = std::min({stage.size() - 1, shared_.spare_fibers, kMaxExtraFibers});
  shared_.spare_fibers -= extra_fibers;
  std::optional<Failure> failure;
  ForEachConcurrently(stage.size(), extra_fibers + 1, [&](size_t i) {
    // Creations are alike, so one's refusal speaks for the rest.
    if (failure && stage[i].request.verb == client::Verb::kCreate) return;
    const Result<> done = Perform(stage[i], progress);
    if (!done.ok() && !failure) failure = Failure{&stage[i], done.error()};
    // Writes to memory never wait, and so would keep the loop to themselves.
    if (i % kWritesBetweenYields == kWritesBetweenYields - 1) Yield();
  });
  shared_.spare_fibers += extra_fibers;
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
  if (descriptor_.impersonate) {
    request.impersonate.name = user_;
    request.field_manager = field_manager_;
  }
  return Recovering([&] { return shared_.client.Do(std::move(request)); });
}

}  // namespace skiff::controllers
