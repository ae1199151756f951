#include "containers/container_runner.h"

#include <algorithm>
#include <utility>

#include "api/object.h"
#include "base/log.h"
#include "base/text.h"
#include "containers/launch.h"
#include "containers/pod_status.h"

namespace skiff::containers {
namespace {

using namespace std::chrono_literals;

constexpr Duration kMaxBackOff = 5min;
constexpr Duration kRunThatClearsBackOff = 10min;
// However little is left of the grace period, a container has this long between its stop signal and the kill.
constexpr Duration kMinGrace = 2s;
// The engine's events announce an exit. This only bounds the harm of one that is lost.
constexpr Duration kInspectionPeriod = 30s;

Time WallClock() { return std::chrono::system_clock::now(); }

core::v1::ContainerStateTerminated ExitWith(int code, std::string reason, std::string message) {
  core::v1::ContainerStateTerminated exit;
  exit.set_exit_code(code);
  exit.set_reason(std::move(reason));
  exit.set_message(std::move(message));
  *exit.mutable_finished_at() = api::Timestamp(WallClock());
  return exit;
}

}  // namespace

ContainerRunner::ContainerRunner(PodContext& context, std::string name, Role role)
    : context_(context), name_(std::move(name)), role_(role) {
  if (const core::v1::ContainerStatus* known = FindContainerStatus(*context_.pod, name_)) {
    status_ = *known;
    return;
  }
  status_.set_name(name_);
  status_.set_image(spec().image());
  status_.set_started(false);
  const bool initializing = !context_.pod->spec().init_containers().empty();
  status_.mutable_state()->mutable_waiting()->set_reason(initializing ? "PodInitializing" : "ContainerCreating");
}

bool ContainerRunner::Succeeded() const {
  return !run_again_ && LastExit(status_) && LastExit(status_)->exit_code() == 0;
}

bool ContainerRunner::Done() const {
  if (run_again_ || LastExit(status_) == nullptr || role_ == Role::kSidecar) return false;
  const std::string& policy = context_.pod->spec().restart_policy();
  return policy == "Never" || (Succeeded() && (role_ == Role::kInit || policy == "OnFailure"));
}

Result<> ContainerRunner::Adopt(const std::vector<ListedContainer>& containers) {
  const ListedContainer* newest = nullptr;
  int attempt = status_.container_id().empty() ? 0 : status_.restart_count();
  for (const ListedContainer& container : containers) {
    const int number = ParseInteger<int>(LabelOf(container.labels, kAttemptLabel)).value_or(-1);
    if (LabelOf(container.labels, kContainerLabel) != name_ || number < attempt) continue;
    newest = &container;
    attempt = number;
  }
  if (newest != nullptr) {
    const InspectedContainer found = SKIFF_TRY(context_.node.site.Inspect(context_.uid, newest->id));
    // The status may be a run behind. A container that never started is replaced by the next launch.
    if (found.started && found.id != EngineIdOf(status_.container_id())) BeginRun(found.id, attempt);
    started_at_ = found.started.value_or(Time());
  }
  return running() ? Observe() : Result<>();
}

void ContainerRunner::Start() {
  if (active_ || Done()) return;
  active_ = true;
  stop_by_.reset();
  fiber_.Spawn(*Loop::Current(), [this] { Run(); });
}

void ContainerRunner::Stop(Deadline deadline) {
  if (running()) Start();  // One that was adopted has no fiber yet.
  if (stop_by_ && *stop_by_ <= deadline) return;
  // A pull or a postStart hook is given up at once, and a preStop hook when no time is left.
  const bool terminating = stop_by_ || kill_by_;
  if (errand_ && (!terminating || !running() || deadline <= After({}))) errand_->Shutdown();
  stop_by_ = deadline;
  wake_.Notify();
}

void ContainerRunner::Wake() {
  if (errand_ && context_.node.stopping) errand_->Shutdown();
  wake_.Notify();
}

void ContainerRunner::Suspect() {
  suspect_ = true;
  wake_.Notify();
}

void ContainerRunner::Run() {
  while (true) {
    if (running()) Supervise();
    if (Interrupted() || Done()) break;
    if (status_.state().has_terminated() && !run_again_) AwaitRestart();
    if (Interrupted()) break;
    if (const Result<> launched = Launch(); !launched.ok() && !Interrupted()) AwaitRetry(launched.error());
  }
  // A restart that will not come is no longer waited for.
  if (stop_by_ && status_.state().has_waiting() && LastExit(status_)) {
    *status_.mutable_state() = status_.last_state();
    status_.clear_last_state();
  }
  active_ = false;
  context_.changed();
}

// The first restart is immediate.
void ContainerRunner::AwaitRestart() {
  if (started_at_ != Time() && WallClock() - started_at_ > kRunThatClearsBackOff) back_off_ = {};
  const Duration delay = back_off_;
  NextBackOff();
  if (delay == Duration()) return;
  const std::string& pod = context_.pod->metadata().name();
  SetWaiting("CrashLoopBackOff",
             fmt::format("back-off {} restarting failed container={} pod={}", FormatDuration(delay), name_, pod));
  Warn("BackOff", fmt::format("Back-off restarting failed container {} in pod {}", name_, pod));
  Pause(After(delay));
}

Result<> ContainerRunner::Launch() {
  const Site& site = context_.node.site;
  const core::v1::Container container = spec();
  const int attempt = status_.container_id().empty() ? 0 : status_.restart_count() + 1;
  errand_ = std::make_shared<net::SocketGroup>();
  api::Json image = SKIFF_TRY(ObtainImage(context_, container, errand_));
  if (Interrupted()) return {};
  const std::string id = SKIFF_TRY(CreateContainer(context_, container, std::move(image), attempt));
  const Result<> started = site.engine().Start(id);
  if (started.Is(Reason::kServiceUnavailable)) return started.error();

  BeginRun(id, attempt);
  status_.set_image(container.image());
  if (started.ok()) {
    Note("Started", "Started container " + name_);
    suspect_ = !Observe().ok();
  } else {
    Warn("Failed", "Error: " + started.error().message);
    EndRun(ExitWith(128, "StartError", started.error().message));
  }
  if (running() && container.lifecycle().has_post_start()) Hook(container.lifecycle().post_start(), /*pre_stop=*/false);
  if (attempt >= 2) {
    const std::string name = fmt::format("{}_{}_{}", site.NameOf(*context_.pod), name_, attempt - 2);
    const Result<InspectedContainer> old = site.Inspect(context_.uid, name);
    if (old.ok() && !site.engine().Remove(old->id).ok()) log::Info("{} stays until its pod is removed", name);
  }
  return {};
}

void ContainerRunner::AwaitRetry(const Error& error) {
  if (error.reason == Reason::kServiceUnavailable) return Pause(After(1s));
  const std::string& reason = error.details.kind;
  SetWaiting(reason, error.message);
  Warn(reason == "ErrImageNeverPull" ? reason : "Failed", error.message);
  if (reason != "ErrImagePull") {
    // What is missing may be supplied at any moment, and another try costs little.
    wake_.Wait(After(kInitialBackOff));
    return;
  }
  const std::string image = spec().image();
  const Deadline retry = After(NextBackOff());
  Pause(std::min(retry, After(1s)));
  if (Interrupted() || spec().image() != image) return;
  SetWaiting("ImagePullBackOff", fmt::format("Back-off pulling image \"{}\": {}", image, error.message));
  Note("BackOff", fmt::format("Back-off pulling image \"{}\"", image));
  Pause(retry);
}

// A new image is a fresh start.
void ContainerRunner::Pause(Deadline until) {
  const std::string image = spec().image();
  while (!Interrupted() && spec().image() == image && wake_.Wait(until)) {
  }
  if (spec().image() != image) back_off_ = {};
}

Duration ContainerRunner::NextBackOff() {
  back_off_ = std::min(std::max(back_off_ * 2, kInitialBackOff), kMaxBackOff);
  return back_off_;
}

ActionTarget ContainerRunner::Target() const {
  const Site& site = context_.node.site;
  return {site.engine(), spec(), std::string(EngineIdOf(status_.container_id())), context_.address,
          site.SocketsOf(context_.uid)};
}

// Returns once the run has ended, or the node is leaving.
void ContainerRunner::Supervise() {
  const core::v1::Container container = spec();
  const Deadline start = After(started_at_ - WallClock());
  std::optional<Prober> startup;
  std::optional<Prober> readiness;
  std::optional<Prober> liveness;
  while (running() && !context_.node.stopping) {
    if (spec().image() != status_.image() && !kill_by_) {
      kill_by_ = After(SpecSeconds(context_.pod->spec().termination_grace_period_seconds()));
      kill_reason_ = fmt::format("Container {} definition changed, will be restarted", name_);
    }
    if (stop_by_ || kill_by_) {
      startup.reset();
      liveness.reset();
      Terminate();
      break;
    }
    if (container.has_startup_probe() && !status_.started()) {
      if (!startup) startup.emplace(Target(), container.startup_probe(), start, ProbeReport("Startup"));
    } else {
      startup.reset();
      if (container.has_readiness_probe() && !readiness) {
        readiness.emplace(Target(), container.readiness_probe(), start, ProbeReport("Readiness"));
      }
      if (container.has_liveness_probe() && !liveness) {
        liveness.emplace(Target(), container.liveness_probe(), start, ProbeReport("Liveness"));
      }
      status_.set_started(true);
      if (!container.has_readiness_probe() && role_ != Role::kInit) status_.set_ready(true);
      context_.changed();
    }
    AwaitNews(After(kInspectionPeriod));
  }
}

Prober::Report ContainerRunner::ProbeReport(std::string kind) {
  return [this, kind = std::move(kind)](const Result<>& result, bool decisive) {
    if (!running()) return;
    if (!result.ok()) Warn("Unhealthy", fmt::format("{} probe failed: {}", kind, result.error().message));
    if (!decisive) return;
    if (kind == "Readiness") {
      if (status_.ready() == result.ok()) return;
      status_.set_ready(result.ok());
      context_.changed();
    } else if (!result.ok() && !kill_by_) {
      const core::v1::Probe& probe = kind == "Startup" ? spec().startup_probe() : spec().liveness_probe();
      kill_by_ = After(SpecSeconds(probe.has_termination_grace_period_seconds()
                                       ? probe.termination_grace_period_seconds()
                                       : context_.pod->spec().termination_grace_period_seconds()));
      kill_reason_ = fmt::format("Container {} failed {} probe, will be restarted", name_, Lower(kind));
      wake_.Notify();
    } else if (result.ok() && !status_.started()) {
      status_.set_started(true);
      wake_.Notify();
    }
  };
}

Deadline ContainerRunner::KillTime() const { return std::min(stop_by_.value_or(kNever), kill_by_.value_or(kNever)); }

void ContainerRunner::Terminate() {
  Note("Killing", stop_by_ ? "Stopping container " + name_ : kill_reason_);
  const core::v1::Lifecycle lifecycle = spec().lifecycle();
  if (lifecycle.has_pre_stop() && After({}) < KillTime()) Hook(lifecycle.pre_stop(), /*pre_stop=*/true);

  const std::string id(EngineIdOf(status_.container_id()));
  const Deadline earliest_kill = After(kMinGrace);
  bool signalled = false;
  while (running() && !context_.node.stopping) {
    const Deadline kill_time = std::max(KillTime(), earliest_kill);
    const bool overdue = After({}) >= kill_time;
    if (!signalled || overdue) {
      const std::string signal = overdue ? "KILL" : stop_signal_.empty() ? "TERM" : stop_signal_;
      signalled = context_.node.site.engine().Kill(id, signal).ok();
    }
    AwaitNews(signalled && !overdue ? std::min(kill_time, After(kInspectionPeriod)) : After(500ms));
  }
}

void ContainerRunner::Hook(const core::v1::LifecycleHandler& handler, bool pre_stop) {
  const auto give_up = [&] { return pre_stop ? KillTime() : stop_by_ ? After({}) : After(24h); };
  if (handler.has_sleep()) {
    const Deadline end = After(SpecSeconds(handler.sleep().seconds()));
    while (running() && !context_.node.stopping && After({}) < std::min(end, give_up()))
      AwaitNews(std::min(end, give_up()));
    return;
  }
  if (context_.node.stopping || (!pre_stop && stop_by_)) return;
  errand_ = std::make_shared<net::SocketGroup>();
  const Result<> outcome = RunHook(Target(), handler, give_up(), errand_);
  if (outcome.ok() || errand_->shut_down()) return;
  Warn(pre_stop ? "FailedPreStopHook" : "FailedPostStartHook", outcome.error().message);
  if (pre_stop) return;
  kill_by_ = After(SpecSeconds(context_.pod->spec().termination_grace_period_seconds()));
  kill_reason_ = "FailedPostStartHook";
}

void ContainerRunner::AwaitNews(Deadline deadline) {
  if (!suspect_ && wake_.Wait(deadline) && !suspect_) return;
  suspect_ = false;
  // When the engine is back, every container is suspected again.
  if (const Result<> seen = Observe(); !seen.ok()) log::Debug("cannot inspect {}: {}", name_, seen.error().message);
}

// Brings the status of a run that was under way up to date.
Result<> ContainerRunner::Observe() {
  const Result<InspectedContainer> found = context_.node.site.Inspect(context_.uid, EngineIdOf(status_.container_id()));
  if (found.Is(Reason::kNotFound)) {
    EndRun(ExitWith(137, "ContainerStatusUnknown", "The container could not be located"));
    return {};
  }
  if (!found.ok()) return found.error();
  const core::v1::Container container = spec();
  if (status_.image_id().empty() && AmountOf(container.resources().limits(), "memory") > 0 && !found->memory_limited) {
    Warn("UnsupportedField", FieldPathOf(*context_.pod, name_) + ".resources.limits is not supported by the engine");
  }
  started_at_ = found->started.value_or(started_at_);
  stop_signal_ = found->stop_signal;
  status_.set_image_id(found->image_id);
  *status_.mutable_state()->mutable_running()->mutable_started_at() = api::Timestamp(started_at_);
  if (found->running) return {};

  const bool killed_for_memory = found->out_of_memory && found->exit_code != 0;
  core::v1::ContainerStateTerminated exit = ExitWith(found->exit_code,
                                                     killed_for_memory       ? "OOMKilled"
                                                     : found->exit_code == 0 ? "Completed"
                                                                             : "Error",
                                                     TerminationMessage(context_, container, *found));
  if (found->finished) *exit.mutable_finished_at() = api::Timestamp(*found->finished);
  EndRun(std::move(exit));
  return {};
}

void ContainerRunner::BeginRun(const std::string& id, int attempt) {
  if (status_.state().has_terminated()) *status_.mutable_last_state() = status_.state();
  started_at_ = WallClock();
  status_.clear_state();
  *status_.mutable_state()->mutable_running()->mutable_started_at() = api::Timestamp(started_at_);
  status_.set_container_id(fmt::format("{}://{}", Cut(context_.node.site.engine().version(), ':').first, id));
  status_.set_restart_count(attempt);
  status_.clear_image_id();
  status_.set_ready(false);
  status_.set_started(false);
  kill_by_.reset();
  run_again_ = false;
}

void ContainerRunner::EndRun(core::v1::ContainerStateTerminated exit) {
  *exit.mutable_started_at() = status_.state().running().started_at();
  exit.set_container_id(status_.container_id());
  status_.set_ready(role_ == Role::kInit && exit.exit_code() == 0);
  status_.set_started(false);
  status_.clear_state();
  *status_.mutable_state()->mutable_terminated() = std::move(exit);
  context_.changed();
}

void ContainerRunner::SetWaiting(std::string reason, std::string message) {
  if (status_.state().has_terminated()) *status_.mutable_last_state() = status_.state();
  status_.clear_state();
  status_.mutable_state()->mutable_waiting()->set_reason(std::move(reason));
  status_.mutable_state()->mutable_waiting()->set_message(std::move(message));
  context_.changed();
}

void ContainerRunner::Note(std::string_view reason, std::string message) const {
  context_.node.events.Normal(*context_.pod, reason, std::move(message), FieldPathOf(*context_.pod, name_));
}

void ContainerRunner::Warn(std::string_view reason, std::string message) const {
  context_.node.events.Warning(*context_.pod, reason, std::move(message), FieldPathOf(*context_.pod, name_));
}

}  // namespace skiff::containers
