#include "containers/pod/pod_worker.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include "api/object.h"
#include "base/log.h"
#include "base/text.h"
#include "containers/pod/claims.h"
#include "containers/pod/container_config.h"
#include "containers/pod/pod_status.h"
#include "containers/pod/unsupported.h"
#include "kubelet/init_order.h"
#include "kubelet/pod_phase.h"
#include "kubelet/restart.h"

namespace skiff::containers {
namespace {

using kubelet::ContainerRole;

constexpr auto kPodRetry = std::chrono::seconds(1);

int64_t RevisionOfPod(const core::v1::Pod& pod) { return ParseInteger(pod.metadata().resource_version()).value_or(0); }

}  // namespace

PodWorker::PodWorker(NodeState& node, std::shared_ptr<const core::v1::Pod> pod, std::function<void()> changed)
    : state_{node, pod, pod->metadata().uid(), node.runtime.FolderOf(pod->metadata().uid()),
             ReadDataThrough(node.client, pod->metadata().namespace_())},
      node_(node),
      timer_(node.timer),
      changed_(std::move(changed)) {
  state_.changed = [this] {
    wake_.Notify();
    changed_();
  };
  for (const core::v1::Container& container : pod->spec().init_containers()) {
    containers_.emplace_back(state_, container.name(), kubelet::InitRoleOf(container));
  }
  for (const core::v1::Container& container : pod->spec().containers()) {
    containers_.emplace_back(state_, container.name(), ContainerRole::kMain);
  }
  AddEphemeralContainers();
}

// Only on the pod's own fiber, which may be waiting in the middle of a loop over the containers.
void PodWorker::AddEphemeralContainers() {
  for (const core::v1::EphemeralContainer& ephemeral : state_.pod->spec().ephemeral_containers()) {
    const std::string& name = ephemeral.ephemeral_container_common().name();
    if (std::ranges::none_of(containers_, [&](const auto& container) { return container.status().name() == name; }))
      containers_.emplace_back(state_, name, ContainerRole::kEphemeral);
  }
}

void PodWorker::Update(std::shared_ptr<const core::v1::Pod> pod) {
  if (pod == nullptr ? vanished_ : RevisionOfPod(*pod) <= RevisionOfPod(*state_.pod)) return;
  // Restoring a snapshot can bring back the same pod with other containers. It is then run afresh.
  const bool same_containers =
      pod && std::all_of(containers_.begin(), containers_.end(), [&](const auto& container) {
        const std::string& name = container.status().name();
        return FindContainer(*pod, name) != nullptr || FindEphemeralContainer(*pod, name) != nullptr;
      });
  const bool only_status = same_containers && pod->metadata().generation() == state_.pod->metadata().generation();
  if (same_containers) {
    state_.pod = std::move(pod);
  } else {
    vanished_ = true;
  }
  files_stale_ = true;
  // A container that waits would take its own status for a reason to try again.
  if (only_status) return state_.changed();
  Wake();
}

void PodWorker::Wake() {
  files_stale_ = true;
  state_.changed();
  for (ContainerWorker& container : containers_) container.Wake();
}

void PodWorker::Resync() {
  resync_due_ = true;
  wake_.Notify();
  for (ContainerWorker& container : containers_) container.Resync();
}

void PodWorker::Run() {
  Adopt();
  while (!Ending() && !Finished()) {
    if (const Result<> set_up = SetUp(); set_up.ok()) {
      RunContainers();
      StopContainers();
    } else {
      timer_.Wait(wake_, timer_.After(set_up.Is(Reason::kServiceUnavailable) ? kPodRetry : kubelet::kInitialBackOff));
    }
  }
  StopContainers();
  if (!node_.stopping) Finish();
  while (!node_.stopping && !vanished_ && !state_.pod->metadata().has_deletion_timestamp()) wake_.Wait();
  RemoveAll();
}

std::vector<kubelet::ContainerFacts> PodWorker::Facts() const {
  std::vector<kubelet::ContainerFacts> facts;
  facts.reserve(containers_.size());
  for (const ContainerWorker& container : containers_) facts.push_back(container.Facts());
  return facts;
}

bool PodWorker::Ending() const {
  const core::v1::Pod& pod = *state_.pod;
  return node_.stopping || vanished_ || pod.metadata().has_deletion_timestamp() || kubelet::IsTerminal(pod.status()) ||
         Overdue();
}

bool PodWorker::Finished() const { return kubelet::IsFinished(state_.pod->spec().restart_policy(), Facts()); }

Deadline PodWorker::ActiveDeadline() const {
  const core::v1::Pod& pod = *state_.pod;
  if (!pod.spec().has_active_deadline_seconds() || !pod.status().has_start_time()) return kNever;
  const Time end = api::TimeOf(pod.status().start_time()) + SpecSeconds(pod.spec().active_deadline_seconds());
  return timer_.After(std::min<Duration>(end - node_.clock.Now(), std::chrono::hours(24)));
}

bool PodWorker::Overdue() const {
  const Deadline deadline = ActiveDeadline();
  return deadline <= timer_.Now();
}

Deadline PodWorker::StopDeadline() {
  const core::v1::Pod& pod = *state_.pod;
  if (!stop_began_) stop_began_ = timer_.Now();
  if (vanished_) return *stop_began_;
  return *stop_began_ + SpecSeconds(pod.metadata().has_deletion_grace_period_seconds()
                                        ? pod.metadata().deletion_grace_period_seconds()
                                        : pod.spec().termination_grace_period_seconds());
}

// A pod's folder is made before any container, so one that has neither folder nor history needs no search.
void PodWorker::Adopt() {
  const auto search = [this]() -> Result<> {
    const std::vector<ListedContainer> found =
        SKIFF_TRY(node_.runtime.engine().List(node_.runtime.LabelsOf(state_.uid)));
    for (ContainerWorker& container : containers_) SKIFF_TRY(container.Adopt(found));
    const Result<InspectedContainer> sandbox = node_.runtime.Inspect(state_.uid, node_.runtime.NameOf(*state_.pod));
    if (sandbox.ok() && sandbox->running) UseSandbox(*sandbox);
    if (sandbox.ok() || sandbox.Is(Reason::kNotFound)) return {};
    return sandbox.error();
  };
  std::error_code ignored;
  const bool fresh =
      state_.pod->status().container_statuses().empty() && !std::filesystem::exists(state_.folder, ignored);
  while (!fresh && !node_.stopping && !search().ok()) timer_.Wait(wake_, timer_.After(kPodRetry));
  initialized_ = kubelet::WasInitialized(Facts());
  adopted_ = true;
  changed_();
  if (state_.address.empty()) StopContainers();  // They would be without a network.
}

void PodWorker::UseSandbox(const InspectedContainer& sandbox) {
  state_.sandbox_id = sandbox.id;
  state_.address = state_.pod->spec().host_network() ? kNodeAddress : sandbox.address;
  sandbox_started_ = sandbox.started.value_or(Time());
  name_files_.UseSandbox(sandbox);
}

Result<> PodWorker::SetUp() {
  if (!state_.address.empty()) return name_files_.Write(state_);  // It was adopted.
  if (!node_.engine_ready) return Fail(Reason::kServiceUnavailable, "the node is not ready");
  const auto reported = [this](std::string reason, Error error) {
    if (error.reason != Reason::kServiceUnavailable)
      node_.Record(*state_.pod, controllers::WarningEvent(std::move(reason), error.message));
    return error;
  };
  const std::shared_ptr<const core::v1::Pod> pod = state_.pod;
  Result<> mounted = MakeFolder(state_.folder, 0755);
  if (mounted.ok()) mounted = LinkClaims(state_);
  if (mounted.ok()) mounted = WriteVolumes(*pod);
  if (!mounted.ok()) return reported("FailedMount", mounted.error());

  const Result<api::JsonObject> config = PodSandboxConfig(node_.runtime, *pod);
  if (!config.ok()) return reported("FailedCreatePodSandBox", config.error());
  const Result<InspectedContainer> sandbox =
      node_.runtime.StartSandbox(state_.uid, node_.runtime.NameOf(*pod), *config);
  if (!sandbox.ok()) return reported("FailedCreatePodSandBox", sandbox.error());
  UseSandbox(*sandbox);
  if (const Result<> written = name_files_.Write(state_); !written.ok()) {
    state_.address.clear();
    return reported("FailedMount", written.error());
  }
  initialized_ = false;
  changed_();
  return {};
}

// Returns when they are to stop: for good, or because the pod's network has to be made again.
void PodWorker::RunContainers() {
  for (ContainerWorker& container : containers_) {
    const kubelet::ContainerFacts facts = container.Facts();
    const bool stale =
        facts.role == ContainerRole::kInit && facts.exit_code == 0 && !container.RanSince(sandbox_started_);
    if (stale && !initialized_) container.RunAgain();
  }
  while (!Ending() && !Finished()) {
    if (std::exchange(resync_due_, false) && !SandboxRuns()) {
      node_.Record(*state_.pod, controllers::NormalEvent("SandboxChanged",
                                                         "Pod sandbox changed, it will be killed and re-created."));
      state_.address.clear();
      changed_();
      return;
    }
    StartWhatIsDue();
    timer_.Wait(wake_, ActiveDeadline());
  }
}

void PodWorker::StartWhatIsDue() {
  AddEphemeralContainers();
  const std::vector<kubelet::ContainerFacts> facts = Facts();
  if (kubelet::IsInitComplete(facts) && !std::exchange(initialized_, true)) changed_();
  for (size_t i = 0; i < containers_.size(); ++i) {
    if (kubelet::MayStart(facts, i, initialized_)) containers_[i].Start();
  }
}

bool PodWorker::SandboxRuns() {
  const Result<InspectedContainer> sandbox = node_.runtime.Inspect(state_.uid, state_.sandbox_id);
  return sandbox.ok() ? sandbox->running : !sandbox.Is(Reason::kNotFound);
}

void PodWorker::StopContainers() {
  while (true) {
    const Deadline deadline = StopDeadline();
    for (size_t i = containers_.size(); i-- > 0 && !node_.stopping;) {
      if (kubelet::MayStop(Facts(), i, /*grace_is_over=*/timer_.Now() >= deadline)) containers_[i].Stop(deadline);
    }
    if (std::ranges::none_of(Facts(), &kubelet::ContainerFacts::active)) break;
    timer_.Wait(wake_, timer_.Now() < deadline ? deadline : kNever);
  }
  stop_began_.reset();
}

// The containers stay for their logs, but the pod gives up its address.
void PodWorker::Finish() {
  deadline_exceeded_ = !Finished() && !kubelet::IsTerminal(state_.pod->status()) && Overdue();
  finished_ = true;
  const bool networked = !std::exchange(state_.address, "").empty();
  changed_();
  if (networked && !node_.runtime.engine().Kill(state_.sandbox_id, "KILL").ok())
    log::Debug("a sandbox had already ended");
}

void PodWorker::RemoveAll() {
  const auto remove = [this] {
    const std::lock_guard lock(folder_mutex_);
    return node_.runtime.Remove(state_.uid).ok();
  };
  while (!node_.stopping && !remove()) timer_.Wait(wake_, timer_.After(kPodRetry));
  if (node_.stopping) return;
  removed_ = true;
  changed_();
  // A finalizer may keep the pod, which must not be taken for a new one.
  while (!node_.stopping && !vanished_) wake_.Wait();
}

controllers::Plan PodWorker::Reconcile() {
  if (!adopted_ || vanished_) return {};
  for (const std::string& line : UnsupportedFields(*state_.pod)) WarnOnce("UnsupportedField", line);
  if (TimeToTokenRefresh().value_or(Duration::max()) <= Duration()) files_stale_ = true;
  if (!state_.address.empty() && std::exchange(files_stale_, false)) RefreshFiles();
  AllocateResources();

  controllers::Plan plan;
  if (const std::optional<Duration> delay = TimeToTokenRefresh())
    plan.again_at = std::chrono::system_clock::now() + (*delay > Duration() ? *delay : kubelet::kInitialBackOff);
  core::v1::Pod pod = *state_.pod;
  *pod.mutable_status() = Status();
  if (api::Encode(pod.status()) != api::Encode(state_.pod->status()))
    plan.Then(controllers::UpdateStatus(pod, "the state of its containers has changed"));
  if (removed_ && (pod.metadata().deletion_grace_period_seconds() > 0 || pod.metadata().finalizers().empty())) {
    controllers::Action removal = controllers::Delete(pod, "its containers have stopped");
    removal.request.delete_options.set_grace_period_seconds(0);
    plan.Then(std::move(removal));
  }
  return plan;
}

void PodWorker::AllocateResources() {
  const core::v1::Pod& pod = *state_.pod;
  resize_pending_.reset();
  if (Ending()) return;
  if (kubelet::AwaitsResize(pod)) resize_pending_ = kubelet::ObstacleToResize(pod, node_.room_for(pod));
  if (resize_pending_) return WarnOnce(fmt::format("Resize{}", resize_pending_->reason), resize_pending_->message);
  for (ContainerWorker& container : containers_) container.Allocate();
}

void PodWorker::RefreshFiles() {
  const std::lock_guard lock(folder_mutex_);
  const std::shared_ptr<const core::v1::Pod> pod = state_.pod;
  Result<> refreshed = name_files_.Write(state_);
  if (refreshed.ok()) refreshed = WriteVolumes(*pod);
  if (!refreshed.ok()) WarnOnce("FailedMount", refreshed.error().message);
}

Result<> PodWorker::WriteVolumes(const core::v1::Pod& pod) {
  return PrepareVolumes(
      pod, state_.folder, state_.read_data,
      [&](const core::v1::ServiceAccountTokenProjection& wanted) { return tokens_.Get(pod, wanted); });
}

std::optional<Duration> PodWorker::TimeToTokenRefresh() const {
  const std::optional<Time> next = tokens_.NextRefresh();
  if (!next || state_.address.empty()) return std::nullopt;
  return *next - node_.clock.Now();
}

core::v1::PodStatus PodWorker::Status() const {
  PodFacts facts{.address = state_.address,
                 .initialized = initialized_,
                 .finished = finished_,
                 .deadline_exceeded = deadline_exceeded_,
                 .resize_pending = resize_pending_};
  for (const ContainerWorker& container : containers_) {
    const ContainerRole role = container.Facts().role;
    auto& others = role == ContainerRole::kEphemeral ? facts.ephemeral_containers : facts.init_containers;
    (role == ContainerRole::kMain ? facts.containers : others).push_back(container.status());
    if (!facts.resize_in_progress) facts.resize_in_progress = container.ResizeInProgress();
  }
  return ComputePodStatus(*state_.pod, facts, node_.clock.Now());
}

void PodWorker::WarnOnce(std::string reason, const std::string& message) {
  if (reported_.insert(message).second)
    node_.Record(*state_.pod, controllers::WarningEvent(std::move(reason), message));
}

}  // namespace skiff::containers
