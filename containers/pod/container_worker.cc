#include "containers/pod/container_worker.h"

#include <algorithm>
#include <utility>

#include "api/ephemeral_container.h"
#include "api/object.h"
#include "base/log.h"
#include "base/text.h"
#include "containers/pod/container_config.h"
#include "containers/pod/launch.h"
#include "kubelet/resize.h"
#include "kubelet/restart.h"

namespace skiff::containers {
namespace {

using namespace std::chrono_literals;

// However little is left of the grace period, a container has this long between its stop signal and the kill.
constexpr Duration kMinGrace = 2s;
// The engine's events announce an exit. This only bounds the harm of one that is lost.
constexpr Duration kInspectionPeriod = 30s;

core::v1::ContainerStateTerminated AbnormalExit(int code, std::string reason, std::string message, Time now) {
  core::v1::ContainerStateTerminated exit = kubelet::ExitWith(code, now);
  exit.set_reason(std::move(reason));
  exit.set_message(std::move(message));
  return exit;
}

}  // namespace

ContainerWorker::ContainerWorker(PodState& state, std::string name, kubelet::ContainerRole role)
    : state_(state), timer_(state.node.timer), name_(std::move(name)), role_(role) {
  if (const auto* ephemeral = FindEphemeralContainer(*state_.pod, name_)) ephemeral_ = api::AsContainer(*ephemeral);
  const core::v1::ContainerStatus* known = FindContainerStatus(*state_.pod, name_);
  status_ = known != nullptr ? *known : kubelet::InitialStatus(state_.pod->spec(), spec());
  if (!status_.has_resources()) kubelet::ReportResources(spec(), status_);
  allocated_ = status_.resources();
}

core::v1::Container ContainerWorker::AllocatedSpec() const {
  core::v1::Container container = spec();
  *container.mutable_resources() = allocated_;
  return container;
}

void ContainerWorker::Allocate() {
  if (api::Encode(allocated_) == api::Encode(spec().resources())) return;
  allocated_ = spec().resources();
  *status_.mutable_allocated_resources() = allocated_.requests();
  if (!running()) kubelet::ReportResources(spec(), status_);
  resize_failure_.clear();
  wake_.Notify();
}

std::optional<api::ConditionUpdate> ContainerWorker::ResizeInProgress() const {
  if (!running() || !kubelet::AwaitsResize(AllocatedSpec(), status_)) return std::nullopt;
  return api::ConditionUpdate{kubelet::kResizeInProgress, "True", resize_failure_.empty() ? "" : "Error",
                              resize_failure_};
}

kubelet::ContainerFacts ContainerWorker::Facts() const {
  kubelet::ContainerFacts facts = kubelet::FactsOf(role_, status_);
  if (run_again_) facts.exit_code.reset();
  facts.active = active_;
  return facts;
}

bool ContainerWorker::Done() const { return kubelet::IsDone(state_.pod->spec().restart_policy(), Facts()); }

Result<> ContainerWorker::Adopt(const std::vector<ListedContainer>& containers) {
  const ListedContainer* newest = nullptr;
  int attempt = status_.container_id().empty() ? 0 : status_.restart_count();
  for (const ListedContainer& container : containers) {
    const int number = ParseInteger<int>(LabelOf(container.labels, kAttemptLabel)).value_or(-1);
    if (LabelOf(container.labels, kContainerLabel) != name_ || number < attempt) continue;
    newest = &container;
    attempt = number;
  }
  if (newest != nullptr) {
    const InspectedContainer found = SKIFF_TRY(state_.node.runtime.Inspect(state_.uid, newest->id));
    // The status may be a run behind. A container that never started is replaced by the next launch.
    if (found.started && found.id != EngineIdOf(status_.container_id())) BeginRun(found.id, attempt);
    started_at_ = found.started.value_or(Time());
  }
  return running() ? Observe() : Result<>();
}

void ContainerWorker::Start() {
  if (active_ || Done()) return;
  active_ = true;
  stop_by_.reset();
  fiber_.Spawn(*Loop::Current(), [this] { Run(); });
}

void ContainerWorker::Stop(Deadline deadline) {
  if (running()) Start();  // One that was adopted has no fiber yet.
  if (stop_by_ && *stop_by_ <= deadline) return;
  // A pull or a postStart hook is given up at once, and a preStop hook when no time is left.
  const bool terminating = stop_by_ || kill_by_;
  if (pending_call_ && (!terminating || !running() || deadline <= timer_.Now())) pending_call_->Shutdown();
  stop_by_ = deadline;
  wake_.Notify();
}

void ContainerWorker::Wake() {
  if (pending_call_ && state_.node.stopping) pending_call_->Shutdown();
  wake_.Notify();
}

void ContainerWorker::Resync() {
  resync_due_ = true;
  wake_.Notify();
}

void ContainerWorker::Run() {
  while (true) {
    if (running()) Supervise();
    if (Interrupted() || Done()) break;
    if (status_.state().has_terminated() && !run_again_) AwaitRestart();
    if (Interrupted()) break;
    if (const Result<> launched = Launch(); !launched.ok() && !Interrupted()) AwaitRetry(launched.error());
  }
  if (stop_by_) kubelet::CancelRestart(status_);
  active_ = false;
  state_.changed();
}

void ContainerWorker::AwaitRestart() {
  if (started_at_ != Time() && timer_.WallTime() - started_at_ > kubelet::kRunThatClearsBackOff) retries_ = 0;
  const Duration delay = kubelet::BackOff(retries_++);
  if (delay == Duration()) return;
  Warn("BackOff", kubelet::SetCrashLoopBackOff(status_, state_.pod->metadata().name(), delay));
  state_.changed();
  Pause(timer_.After(delay));
}

Result<> ContainerWorker::Launch() {
  const Runtime& runtime = state_.node.runtime;
  const core::v1::Container container = AllocatedSpec();
  const int attempt = kubelet::NextRestartCount(status_);
  pending_call_ = std::make_shared<net::SocketGroup>();
  api::Json image = SKIFF_TRY(ObtainImage(state_, container, pending_call_));
  if (Interrupted()) return {};
  const std::string id = SKIFF_TRY(CreateContainer(state_, container, std::move(image), attempt));
  const Result<> started = runtime.engine().Start(id);
  if (started.Is(Reason::kServiceUnavailable)) return started.error();

  BeginRun(id, attempt);
  status_.set_image(container.image());
  *status_.mutable_resources() = container.resources();
  if (started.ok()) {
    Record("Started", "Started container " + name_);
    resync_due_ = !Observe().ok();
  } else {
    Warn("Failed", "Error: " + started.error().message);
    EndRun(AbnormalExit(128, "StartError", started.error().message, timer_.WallTime()));
  }
  if (running() && container.lifecycle().has_post_start()) Hook(container.lifecycle().post_start(), /*pre_stop=*/false);
  if (attempt >= 2) {
    const std::string name = fmt::format("{}_{}_{}", runtime.NameOf(*state_.pod), name_, attempt - 2);
    const Result<InspectedContainer> old = runtime.Inspect(state_.uid, name);
    if (old.ok() && !runtime.engine().Remove(old->id).ok()) log::Info("{} stays until its pod is removed", name);
  }
  return {};
}

void ContainerWorker::AwaitRetry(const Error& error) {
  if (error.reason == Reason::kServiceUnavailable) return Pause(timer_.After(1s));
  const std::string& reason = error.details.kind;
  kubelet::SetWaiting(status_, reason, error.message);
  state_.changed();
  Warn(reason == "ErrImageNeverPull" ? reason : "Failed", error.message);
  if (reason != "ErrImagePull") {
    // What is missing may be supplied at any moment, and another try costs little.
    timer_.Wait(wake_, timer_.After(kubelet::kInitialBackOff));
    return;
  }
  const std::string image = spec().image();
  const Deadline retry = timer_.After(kubelet::BackOff(++retries_));
  Pause(std::min(retry, timer_.After(1s)));
  if (Interrupted() || spec().image() != image) return;
  Record("BackOff", kubelet::SetImagePullBackOff(status_, image, error.message));
  state_.changed();
  Pause(retry);
}

// A new image is a fresh start.
void ContainerWorker::Pause(Deadline until) {
  const std::string image = spec().image();
  while (!Interrupted() && spec().image() == image && timer_.Wait(wake_, until)) {
  }
  if (spec().image() != image) retries_ = 0;
}

ActionTarget ContainerWorker::Target() const {
  const Runtime& runtime = state_.node.runtime;
  return {runtime.engine(), spec(), std::string(EngineIdOf(status_.container_id())), state_.address,
          runtime.SocketsOf(state_.uid)};
}

// Returns once the run has ended, or the node is leaving.
void ContainerWorker::Supervise() {
  const core::v1::Container container = spec();
  const Deadline start = timer_.After(started_at_ - timer_.WallTime());
  std::optional<Prober> startup;
  std::optional<Prober> readiness;
  std::optional<Prober> liveness;
  while (running() && !state_.node.stopping) {
    if (spec().image() != status_.image() && !kill_by_) {
      kill_by_ = timer_.After(SpecSeconds(state_.pod->spec().termination_grace_period_seconds()));
      kill_reason_ = fmt::format("Container {} definition changed, will be restarted", name_);
    }
    if (!stop_by_ && !kill_by_) Resize();
    if (stop_by_ || kill_by_) {
      startup.reset();
      liveness.reset();
      Terminate();
      break;
    }
    if (container.has_startup_probe() && !status_.started()) {
      if (!startup) startup.emplace(Target(), container.startup_probe(), start, ProbeReport("Startup"), timer_);
    } else {
      startup.reset();
      if (container.has_readiness_probe() && !readiness) {
        readiness.emplace(Target(), container.readiness_probe(), start, ProbeReport("Readiness"), timer_);
      }
      if (container.has_liveness_probe() && !liveness) {
        liveness.emplace(Target(), container.liveness_probe(), start, ProbeReport("Liveness"), timer_);
      }
      status_.set_started(true);
      if (!container.has_readiness_probe() && role_ != kubelet::ContainerRole::kInit && !ephemeral_)
        status_.set_ready(true);
    }
    state_.changed();
    AwaitChange(timer_.After(kInspectionPeriod));
  }
}

// One that fails is tried again when the container is next inspected.
void ContainerWorker::Resize() {
  const core::v1::Container container = AllocatedSpec();
  if (!kubelet::AwaitsResize(container, status_)) return;
  if (kubelet::RestartsToResize(container, status_)) {
    kill_by_ = timer_.After(SpecSeconds(state_.pod->spec().termination_grace_period_seconds()));
    kill_reason_ = fmt::format("Container {} resize requires restart", name_);
    run_again_ = true;
  } else if (const Result<> updated = UpdateResources(container.resources()); updated.ok()) {
    *status_.mutable_resources() = container.resources();
    Record("ResizeCompleted", "Resized container " + name_);
  } else if (std::exchange(resize_failure_, updated.error().message) != updated.error().message) {
    Warn("ResizeError", resize_failure_);
  }
}

Result<> ContainerWorker::UpdateResources(const core::v1::ResourceRequirements& resources) const {
  const Engine& engine = state_.node.runtime.engine();
  const std::string id(EngineIdOf(status_.container_id()));
  // The kernel would kill it.
  if (const int64_t limit = AmountOf(resources.limits(), "memory"); limit > 0) {
    if (const Result<ContainerCounters> used = engine.Measure(id); used.ok() && used->memory_bytes >= limit)
      return Fail(Reason::kConflict, "container {} uses more memory than its new limit of {} bytes", name_, limit);
  }
  api::JsonObject host;
  AddResources(resources, host);
  return engine.UpdateResources(id, std::move(host));
}

Prober::Report ContainerWorker::ProbeReport(std::string kind) {
  return [this, kind = std::move(kind)](const Result<>& result, bool decisive) {
    if (!running()) return;
    if (!result.ok()) Warn("Unhealthy", fmt::format("{} probe failed: {}", kind, result.error().message));
    if (!decisive) return;
    if (kind == "Readiness") {
      if (status_.ready() == result.ok()) return;
      status_.set_ready(result.ok());
      state_.changed();
    } else if (!result.ok() && !kill_by_) {
      const core::v1::Probe& probe = kind == "Startup" ? spec().startup_probe() : spec().liveness_probe();
      kill_by_ = timer_.After(SpecSeconds(probe.has_termination_grace_period_seconds()
                                              ? probe.termination_grace_period_seconds()
                                              : state_.pod->spec().termination_grace_period_seconds()));
      kill_reason_ = fmt::format("Container {} failed {} probe, will be restarted", name_, Lower(kind));
      wake_.Notify();
    } else if (result.ok() && !status_.started()) {
      status_.set_started(true);
      wake_.Notify();
    }
  };
}

Deadline ContainerWorker::KillTime() const { return std::min(stop_by_.value_or(kNever), kill_by_.value_or(kNever)); }

void ContainerWorker::Terminate() {
  Record("Killing", stop_by_ ? "Stopping container " + name_ : kill_reason_);
  const core::v1::Lifecycle lifecycle = spec().lifecycle();
  if (lifecycle.has_pre_stop() && timer_.Now() < KillTime()) Hook(lifecycle.pre_stop(), /*pre_stop=*/true);

  const std::string id(EngineIdOf(status_.container_id()));
  const Deadline earliest_kill = timer_.After(kMinGrace);
  bool signalled = false;
  while (running() && !state_.node.stopping) {
    const Deadline kill_time = std::max(KillTime(), earliest_kill);
    const bool overdue = timer_.Now() >= kill_time;
    if (!signalled || overdue) {
      const std::string signal = overdue ? "KILL" : stop_signal_.empty() ? "TERM" : stop_signal_;
      signalled = state_.node.runtime.engine().Kill(id, signal).ok();
    }
    AwaitChange(signalled && !overdue ? std::min(kill_time, timer_.After(kInspectionPeriod)) : timer_.After(500ms));
  }
}

void ContainerWorker::Hook(const core::v1::LifecycleHandler& handler, bool pre_stop) {
  const auto give_up = [&] { return pre_stop ? KillTime() : stop_by_ ? timer_.Now() : timer_.After(24h); };
  if (handler.has_sleep()) {
    const Deadline end = timer_.After(SpecSeconds(handler.sleep().seconds()));
    while (running() && !state_.node.stopping && timer_.Now() < std::min(end, give_up()))
      AwaitChange(std::min(end, give_up()));
    return;
  }
  if (state_.node.stopping || (!pre_stop && stop_by_)) return;
  pending_call_ = std::make_shared<net::SocketGroup>();
  const Result<> outcome = RunHook(Target(), handler, After(give_up() - timer_.Now()), pending_call_);
  if (outcome.ok() || pending_call_->shut_down()) return;
  Warn(pre_stop ? "FailedPreStopHook" : "FailedPostStartHook", outcome.error().message);
  if (pre_stop) return;
  kill_by_ = timer_.After(SpecSeconds(state_.pod->spec().termination_grace_period_seconds()));
  kill_reason_ = "FailedPostStartHook";
}

void ContainerWorker::AwaitChange(Deadline deadline) {
  if (!resync_due_ && timer_.Wait(wake_, deadline) && !resync_due_) return;
  resync_due_ = false;
  // When the engine is back, every container is inspected again.
  if (const Result<> seen = Observe(); !seen.ok()) log::Debug("cannot inspect {}: {}", name_, seen.error().message);
}

// Brings the status of a run that was under way up to date.
Result<> ContainerWorker::Observe() {
  const Result<InspectedContainer> found = state_.node.runtime.Inspect(state_.uid, EngineIdOf(status_.container_id()));
  if (found.Is(Reason::kNotFound)) {
    EndRun(AbnormalExit(137, "ContainerStatusUnknown", "The container could not be located", timer_.WallTime()));
    return {};
  }
  if (!found.ok()) return found.error();
  const core::v1::Container container = spec();
  if (status_.image_id().empty() && AmountOf(status_.resources().limits(), "memory") > 0 && !found->memory_limited) {
    Warn("UnsupportedField", FieldPathOf(*state_.pod, name_) + ".resources.limits is not supported by the engine");
  }
  started_at_ = found->started.value_or(started_at_);
  stop_signal_ = found->stop_signal;
  status_.set_image_id(found->image_id);
  *status_.mutable_state()->mutable_running()->mutable_started_at() = api::Timestamp(started_at_);
  if (found->running) return {};

  core::v1::ContainerStateTerminated exit =
      kubelet::ExitWith(found->exit_code, found->finished.value_or(timer_.WallTime()));
  if (found->out_of_memory && found->exit_code != 0) exit.set_reason("OOMKilled");
  exit.set_message(TerminationMessage(state_, container, *found));
  EndRun(std::move(exit));
  return {};
}

void ContainerWorker::BeginRun(const std::string& id, int attempt) {
  started_at_ = timer_.WallTime();
  const std::string_view engine = Cut(state_.node.runtime.engine().version(), ':').first;
  kubelet::SetRunning(status_, fmt::format("{}://{}", engine, id), attempt, started_at_);
  status_.clear_image_id();
  kill_by_.reset();
  run_again_ = false;
}

void ContainerWorker::EndRun(core::v1::ContainerStateTerminated exit) {
  kubelet::SetTerminated(status_, role_, std::move(exit));
  // The API server lets a terminated container start again only if the restart policy says so.
  if (run_again_) kubelet::SetWaiting(status_, "ContainerCreating", "");
  state_.changed();
}

void ContainerWorker::Record(std::string reason, std::string message) const {
  state_.node.Record(*state_.pod, controllers::NormalEvent(std::move(reason), std::move(message)),
                     FieldPathOf(*state_.pod, name_));
}

void ContainerWorker::Warn(std::string reason, std::string message) const {
  state_.node.Record(*state_.pod, controllers::WarningEvent(std::move(reason), std::move(message)),
                     FieldPathOf(*state_.pod, name_));
}

}  // namespace skiff::containers
