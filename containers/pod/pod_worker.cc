#include "containers/pod/pod_worker.h"

#include <algorithm>
#include <utility>

#include "api/object.h"
#include "base/log.h"
#include "base/text.h"
#include "client/typed.h"
#include "containers/pod/container_config.h"
#include "containers/pod/hosts.h"
#include "containers/pod/pod_status.h"
#include "containers/unsupported.h"
#include "kubelet/init_order.h"
#include "kubelet/pod_phase.h"
#include "kubelet/restart.h"

namespace skiff::containers {
namespace {

using kubelet::ContainerRole;

constexpr auto kPodRetry = std::chrono::seconds(1);

int64_t RevisionOfPod(const core::v1::Pod& pod) { return ParseInteger(pod.metadata().resource_version()).value_or(0); }

}  // namespace

PodWorker::PodWorker(NodeContext& node, std::shared_ptr<const core::v1::Pod> pod)
    : context_{node, pod, pod->metadata().uid(), node.runtime.FolderOf(pod->metadata().uid()),
               ReadDataThrough(node.client, pod->metadata().namespace_())},
      node_(node) {
  context_.changed = [this] {
    wake_.Notify();
    publish_.Notify();
  };
  for (const core::v1::Container& container : pod->spec().init_containers()) {
    containers_.emplace_back(context_, container.name(), kubelet::InitRoleOf(container));
  }
  for (const core::v1::Container& container : pod->spec().containers()) {
    containers_.emplace_back(context_, container.name(), ContainerRole::kMain);
  }
}

void PodWorker::Update(std::shared_ptr<const core::v1::Pod> pod) {
  if (pod == nullptr ? vanished_ : RevisionOfPod(*pod) <= RevisionOfPod(*context_.pod)) return;
  // Restoring a snapshot can bring back the same pod with other containers. It is then run afresh.
  const bool same_containers = pod && std::all_of(containers_.begin(), containers_.end(), [&](const auto& container) {
                                 return FindContainer(*pod, container.status().name()) != nullptr;
                               });
  const bool only_status = same_containers && pod->metadata().generation() == context_.pod->metadata().generation();
  if (same_containers) {
    context_.pod = std::move(pod);
  } else {
    vanished_ = true;
  }
  files_stale_ = true;
  // A container that waits would take its own status for a reason to try again.
  if (only_status) return context_.changed();
  Wake();
}

void PodWorker::Wake() {
  files_stale_ = true;
  context_.changed();
  for (ContainerWorker& container : containers_) container.Wake();
}

void PodWorker::Resync() {
  resync_due_ = true;
  wake_.Notify();
  for (ContainerWorker& container : containers_) container.Resync();
}

void PodWorker::Run() {
  publisher_.Spawn(*Loop::Current(), [this] { PublishChanges(); });
  Adopt();
  while (!Ending() && !Finished()) {
    if (const Result<> set_up = SetUp(); set_up.ok()) {
      RunContainers();
      StopContainers();
    } else {
      wake_.Wait(After(set_up.Is(Reason::kServiceUnavailable) ? kPodRetry : kubelet::kInitialBackOff));
    }
  }
  StopContainers();
  if (!node_.stopping) Finish();
  while (!node_.stopping && !vanished_ && !context_.pod->metadata().has_deletion_timestamp()) wake_.Wait();
  publishing_ = false;
  publish_.Notify();
  publisher_.Join();
  RemoveAll();
}

std::vector<kubelet::ContainerFacts> PodWorker::Facts() const {
  std::vector<kubelet::ContainerFacts> facts;
  facts.reserve(containers_.size());
  for (const ContainerWorker& container : containers_) facts.push_back(container.Facts());
  return facts;
}

bool PodWorker::Ending() const {
  const core::v1::Pod& pod = *context_.pod;
  return node_.stopping || vanished_ || pod.metadata().has_deletion_timestamp() || kubelet::IsTerminal(pod.status()) ||
         Overdue();
}

bool PodWorker::Finished() const { return kubelet::IsFinished(context_.pod->spec().restart_policy(), Facts()); }

Deadline PodWorker::ActiveDeadline() const {
  const core::v1::Pod& pod = *context_.pod;
  if (!pod.spec().has_active_deadline_seconds() || !pod.status().has_start_time()) return kNever;
  const Time end = api::TimeOf(pod.status().start_time()) + SpecSeconds(pod.spec().active_deadline_seconds());
  return After(std::min<Duration>(end - node_.clock.Now(), std::chrono::hours(24)));
}

bool PodWorker::Overdue() const {
  const Deadline deadline = ActiveDeadline();
  return deadline <= After({});
}

Deadline PodWorker::StopDeadline() {
  const core::v1::Pod& pod = *context_.pod;
  if (!stop_began_) stop_began_ = After({});
  if (vanished_) return *stop_began_;
  return *stop_began_ + SpecSeconds(pod.metadata().has_deletion_grace_period_seconds()
                                        ? pod.metadata().deletion_grace_period_seconds()
                                        : pod.spec().termination_grace_period_seconds());
}

// A pod's folder is made before any container, so one that has neither folder nor history needs no search.
void PodWorker::Adopt() {
  const auto search = [this]() -> Result<> {
    const std::vector<ListedContainer> found =
        SKIFF_TRY(node_.runtime.engine().List(node_.runtime.LabelsOf(context_.uid)));
    for (ContainerWorker& container : containers_) SKIFF_TRY(container.Adopt(found));
    const Result<InspectedContainer> sandbox = node_.runtime.Inspect(context_.uid, node_.runtime.NameOf(*context_.pod));
    if (sandbox.ok() && sandbox->running) UseSandbox(*sandbox);
    if (sandbox.ok() || sandbox.Is(Reason::kNotFound)) return {};
    return sandbox.error();
  };
  std::error_code ignored;
  const bool fresh =
      context_.pod->status().container_statuses().empty() && !std::filesystem::exists(context_.folder, ignored);
  while (!fresh && !node_.stopping && !search().ok()) wake_.Wait(After(kPodRetry));
  initialized_ = kubelet::WasInitialized(Facts());
  adopted_ = true;
  publish_.Notify();
  if (context_.address.empty()) StopContainers();  // They would be without a network.
}

void PodWorker::UseSandbox(const InspectedContainer& sandbox) {
  context_.sandbox_id = sandbox.id;
  context_.address = context_.pod->spec().host_network() ? kNodeAddress : sandbox.address;
  sandbox_started_ = sandbox.started.value_or(Time());
}

Result<> PodWorker::SetUp() {
  if (!context_.address.empty()) return {};
  if (!node_.engine_ready) return Fail(Reason::kServiceUnavailable, "the node is not ready");
  const auto reported = [this](std::string_view reason, Error error) {
    if (error.reason != Reason::kServiceUnavailable) node_.events.Warning(*context_.pod, reason, error.message);
    return error;
  };
  const std::shared_ptr<const core::v1::Pod> pod = context_.pod;
  Result<> mounted = MakeFolder(context_.folder, 0755);
  if (mounted.ok()) mounted = PrepareVolumes(*pod, context_.folder, context_.read_data);
  if (!mounted.ok()) return reported("FailedMount", mounted.error());

  const api::JsonObject config = SKIFF_TRY(PodSandboxConfig(node_.runtime, *pod));
  const Result<InspectedContainer> sandbox =
      node_.runtime.StartSandbox(context_.uid, node_.runtime.NameOf(*pod), config);
  if (!sandbox.ok()) return reported("FailedCreatePodSandBox", sandbox.error());
  UseSandbox(*sandbox);
  if (const Result<> written = WriteHosts(); !written.ok()) {
    context_.address.clear();
    return reported("FailedMount", written.error());
  }
  initialized_ = false;
  publish_.Notify();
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
      node_.events.Normal(*context_.pod, "SandboxChanged", "Pod sandbox changed, it will be killed and re-created.");
      context_.address.clear();
      publish_.Notify();
      return;
    }
    StartWhatIsDue();
    wake_.Wait(ActiveDeadline());
  }
}

void PodWorker::StartWhatIsDue() {
  const std::vector<kubelet::ContainerFacts> facts = Facts();
  if (kubelet::IsInitComplete(facts) && !std::exchange(initialized_, true)) publish_.Notify();
  for (size_t i = 0; i < containers_.size(); ++i) {
    if (kubelet::MayStart(facts, i, initialized_)) containers_[i].Start();
  }
}

bool PodWorker::SandboxRuns() {
  const Result<InspectedContainer> sandbox = node_.runtime.Inspect(context_.uid, context_.sandbox_id);
  return sandbox.ok() ? sandbox->running : !sandbox.Is(Reason::kNotFound);
}

void PodWorker::StopContainers() {
  while (true) {
    const Deadline deadline = StopDeadline();
    for (size_t i = containers_.size(); i-- > 0 && !node_.stopping;) {
      if (kubelet::MayStop(Facts(), i, /*grace_is_over=*/After({}) >= deadline)) containers_[i].Stop(deadline);
    }
    if (std::ranges::none_of(Facts(), &kubelet::ContainerFacts::active)) break;
    wake_.Wait(After({}) < deadline ? deadline : kNever);
  }
  stop_began_.reset();
}

// The containers stay for their logs, but the pod gives up its address.
void PodWorker::Finish() {
  deadline_exceeded_ = !Finished() && !kubelet::IsTerminal(context_.pod->status()) && Overdue();
  finished_ = true;
  const bool networked = !std::exchange(context_.address, "").empty();
  publish_.Notify();
  if (networked && !node_.runtime.engine().Kill(context_.sandbox_id, "KILL").ok())
    log::Debug("a sandbox had already ended");
}

void PodWorker::RemoveAll() {
  const auto remove = [this]() -> Result<> {
    if (!vanished_) SKIFF_TRY(Publish());
    SKIFF_TRY(node_.runtime.Remove(context_.uid));
    if (vanished_) return {};
    const meta::v1::ObjectMeta metadata = context_.pod->metadata();
    client::Request request =
        client::Typed<core::v1::Pod>(node_.client, metadata.namespace_()).About(client::Verb::kDelete, metadata.name());
    request.delete_options.set_grace_period_seconds(0);
    request.delete_options.mutable_preconditions()->set_uid(context_.uid);
    request.reason = "its containers have stopped";
    SKIFF_TRY(node_.client.Do(std::move(request)));
    return {};
  };
  while (!node_.stopping && !remove().ok()) wake_.Wait(After(kPodRetry));
  // A finalizer may keep the pod, which must not be taken for a new one.
  while (!node_.stopping && !vanished_) wake_.Wait();
}

void PodWorker::PublishChanges() {
  for (Deadline retry = kNever; publishing_ && !node_.stopping; publish_.Wait(retry)) {
    retry = kNever;
    if (!adopted_ || vanished_) continue;
    for (const std::string& line : UnsupportedFields(*context_.pod)) WarnOnce("UnsupportedField", line);
    if (!Publish().ok()) retry = After(kPodRetry);
    if (context_.address.empty() || !std::exchange(files_stale_, false)) continue;
    const std::shared_ptr<const core::v1::Pod> pod = context_.pod;
    Result<> refreshed = WriteHosts();
    if (refreshed.ok()) refreshed = PrepareVolumes(*pod, context_.folder, context_.read_data);
    if (!refreshed.ok()) WarnOnce("FailedMount", refreshed.error().message);
  }
}

Result<> PodWorker::WriteHosts() {
  std::string hosts = HostsFile(*context_.pod, context_.address, Snapshot(node_.services), Snapshot(node_.slices));
  if (hosts == hosts_) return {};
  SKIFF_TRY(OverwriteFile(context_.folder / "hosts", hosts, 0644));
  hosts_ = std::move(hosts);
  return {};
}

Result<> PodWorker::Publish() {
  PodFacts facts{.address = context_.address,
                 .initialized = initialized_,
                 .finished = finished_,
                 .deadline_exceeded = deadline_exceeded_};
  for (const ContainerWorker& container : containers_) {
    (container.Facts().role == ContainerRole::kMain ? facts.containers : facts.init_containers)
        .push_back(container.status());
  }
  core::v1::Pod pod = *context_.pod;
  *pod.mutable_status() = ComputePodStatus(pod, facts, node_.clock.Now());
  if (api::Encode(pod.status()) == api::Encode(context_.pod->status())) return {};
  const client::Typed<core::v1::Pod> pods(node_.client, pod.metadata().namespace_());
  client::Request request = pods.Carrying(client::Verb::kUpdate, pod.metadata().name(), "status", pod);
  request.reason = "the state of its containers has changed";
  core::v1::Pod written = SKIFF_TRY(pods.Send(std::move(request)));
  written.mutable_metadata()->clear_managed_fields();
  Update(std::make_shared<const core::v1::Pod>(std::move(written)));
  return {};
}

void PodWorker::WarnOnce(std::string_view reason, const std::string& message) {
  if (reported_.insert(message).second) node_.events.Warning(*context_.pod, reason, message);
}

}  // namespace skiff::containers
