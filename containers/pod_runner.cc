#include "containers/pod_runner.h"

#include <algorithm>
#include <utility>

#include "api/object.h"
#include "base/log.h"
#include "base/text.h"
#include "client/typed.h"
#include "containers/container_config.h"
#include "containers/hosts.h"
#include "containers/pod_status.h"
#include "containers/unsupported.h"

namespace skiff::containers {
namespace {

using ContainerRole = ContainerRunner::Role;

constexpr auto kPodRetry = std::chrono::seconds(1);

int64_t RevisionOfPod(const core::v1::Pod& pod) { return ParseInteger(pod.metadata().resource_version()).value_or(0); }

}  // namespace

PodRunner::PodRunner(NodeContext& node, std::shared_ptr<const core::v1::Pod> pod)
    : context_{node, pod, pod->metadata().uid(), node.site.FolderOf(pod->metadata().uid()),
               ReadDataThrough(node.client, pod->metadata().namespace_())},
      node_(node) {
  context_.changed = [this] {
    wake_.Notify();
    publish_.Notify();
  };
  for (const core::v1::Container& container : pod->spec().init_containers()) {
    containers_.emplace_back(context_, container.name(),
                             IsSidecar(container) ? ContainerRole::kSidecar : ContainerRole::kInit);
  }
  for (const core::v1::Container& container : pod->spec().containers()) {
    containers_.emplace_back(context_, container.name(), ContainerRole::kMain);
  }
}

void PodRunner::Update(std::shared_ptr<const core::v1::Pod> pod) {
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

void PodRunner::Wake() {
  files_stale_ = true;
  context_.changed();
  for (ContainerRunner& container : containers_) container.Wake();
}

void PodRunner::Suspect() {
  suspect_ = true;
  wake_.Notify();
  for (ContainerRunner& container : containers_) container.Suspect();
}

void PodRunner::Run() {
  publisher_.Spawn(*Loop::Current(), [this] { PublishChanges(); });
  Adopt();
  while (!Ending() && !Finished()) {
    if (const Result<> set_up = SetUp(); set_up.ok()) {
      RunContainers();
      StopContainers();
    } else {
      wake_.Wait(After(set_up.Is(Reason::kServiceUnavailable) ? kPodRetry : kInitialBackOff));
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

bool PodRunner::Ending() const {
  const core::v1::Pod& pod = *context_.pod;
  return node_.stopping || vanished_ || pod.metadata().has_deletion_timestamp() || IsTerminal(pod) || Overdue();
}

// Whether the restart policy has nothing more to run.
bool PodRunner::Finished() const {
  for (const ContainerRunner& container : containers_) {
    if (container.role() == ContainerRole::kInit && container.Done() && !container.Succeeded()) return true;
    if (container.role() == ContainerRole::kMain && !container.Done()) return false;
  }
  return true;
}

Deadline PodRunner::ActiveDeadline() const {
  const core::v1::Pod& pod = *context_.pod;
  if (!pod.spec().has_active_deadline_seconds() || !pod.status().has_start_time()) return kNever;
  const Time end = api::TimeOf(pod.status().start_time()) + SpecSeconds(pod.spec().active_deadline_seconds());
  return After(std::min<Duration>(end - node_.clock.Now(), std::chrono::hours(24)));
}

bool PodRunner::Overdue() const {
  const Deadline deadline = ActiveDeadline();
  return deadline <= After({});
}

Deadline PodRunner::StopDeadline() {
  const core::v1::Pod& pod = *context_.pod;
  if (!stop_began_) stop_began_ = After({});
  if (vanished_) return *stop_began_;
  return *stop_began_ + SpecSeconds(pod.metadata().has_deletion_grace_period_seconds()
                                        ? pod.metadata().deletion_grace_period_seconds()
                                        : pod.spec().termination_grace_period_seconds());
}

// A pod's folder is made before any container, so one that has neither folder nor history needs no search.
void PodRunner::Adopt() {
  const auto search = [this]() -> Result<> {
    const std::vector<ListedContainer> found = SKIFF_TRY(node_.site.engine().List(node_.site.LabelsOf(context_.uid)));
    for (ContainerRunner& container : containers_) SKIFF_TRY(container.Adopt(found));
    const Result<InspectedContainer> anchor = node_.site.Inspect(context_.uid, node_.site.NameOf(*context_.pod));
    if (anchor.ok() && anchor->running) NoteAnchor(*anchor);
    if (anchor.ok() || anchor.Is(Reason::kNotFound)) return {};
    return anchor.error();
  };
  std::error_code ignored;
  const bool fresh =
      context_.pod->status().container_statuses().empty() && !std::filesystem::exists(context_.folder, ignored);
  while (!fresh && !node_.stopping && !search().ok()) wake_.Wait(After(kPodRetry));
  initialized_ = std::any_of(containers_.begin(), containers_.end(), [](const ContainerRunner& container) {
    return container.role() == ContainerRole::kMain && !container.status().container_id().empty();
  });
  adopted_ = true;
  publish_.Notify();
  if (context_.address.empty()) StopContainers();  // They would be without a network.
}

void PodRunner::NoteAnchor(const InspectedContainer& anchor) {
  context_.anchor_id = anchor.id;
  context_.address = context_.pod->spec().host_network() ? kNodeAddress : anchor.address;
  anchor_started_ = anchor.started.value_or(Time());
}

Result<> PodRunner::SetUp() {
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

  const api::JsonObject config = SKIFF_TRY(PodAnchorConfig(node_.site, *pod));
  const Result<InspectedContainer> anchor = node_.site.StartAnchor(context_.uid, node_.site.NameOf(*pod), config);
  if (!anchor.ok()) return reported("FailedCreatePodSandBox", anchor.error());
  NoteAnchor(*anchor);
  if (const Result<> written = WriteHosts(); !written.ok()) {
    context_.address.clear();
    return reported("FailedMount", written.error());
  }
  initialized_ = false;
  publish_.Notify();
  return {};
}

// Returns when they are to stop: for good, or because the pod's network has to be made again.
void PodRunner::RunContainers() {
  for (ContainerRunner& container : containers_) {
    const bool stale =
        container.role() == ContainerRole::kInit && container.Succeeded() && !container.RanSince(anchor_started_);
    if (stale && !initialized_) container.RunAgain();
  }
  while (!Ending() && !Finished()) {
    if (std::exchange(suspect_, false) && !AnchorRuns()) {
      node_.events.Normal(*context_.pod, "SandboxChanged", "Pod sandbox changed, it will be killed and re-created.");
      context_.address.clear();
      publish_.Notify();
      return;
    }
    StartWhatIsDue();
    wake_.Wait(ActiveDeadline());
  }
}

void PodRunner::StartWhatIsDue() {
  for (ContainerRunner& container : containers_) {
    if (container.role() == ContainerRole::kMain && !std::exchange(initialized_, true)) publish_.Notify();
    if (container.role() == ContainerRole::kInit && initialized_) continue;
    container.Start();
    const bool passed = container.role() == ContainerRole::kInit ? container.Succeeded() : container.status().started();
    if (!passed && !initialized_) return;
  }
}

bool PodRunner::AnchorRuns() {
  const Result<InspectedContainer> anchor = node_.site.Inspect(context_.uid, context_.anchor_id);
  return anchor.ok() ? anchor->running : !anchor.Is(Reason::kNotFound);
}

// Sidecars outlive the others, and stop one by one from the last.
void PodRunner::StopContainers() {
  const auto busy = [](const ContainerRunner& container) { return container.active(); };
  while (true) {
    const Deadline deadline = StopDeadline();
    for (auto container = containers_.rbegin(); container != containers_.rend() && !node_.stopping; ++container) {
      const bool patient = container->role() == ContainerRole::kSidecar && After({}) < deadline;
      if (!patient || std::none_of(containers_.rbegin(), container, busy)) container->Stop(deadline);
    }
    if (std::none_of(containers_.begin(), containers_.end(), busy)) break;
    wake_.Wait(After({}) < deadline ? deadline : kNever);
  }
  stop_began_.reset();
}

// The containers stay for their logs, but the pod gives up its address.
void PodRunner::Finish() {
  deadline_exceeded_ = !Finished() && !IsTerminal(*context_.pod) && Overdue();
  finished_ = true;
  const bool networked = !std::exchange(context_.address, "").empty();
  publish_.Notify();
  if (networked && !node_.site.engine().Kill(context_.anchor_id, "KILL").ok())
    log::Debug("an anchor had already ended");
}

void PodRunner::RemoveAll() {
  const auto remove = [this]() -> Result<> {
    if (!vanished_) SKIFF_TRY(Publish());
    SKIFF_TRY(node_.site.Remove(context_.uid));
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

void PodRunner::PublishChanges() {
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

Result<> PodRunner::WriteHosts() {
  std::string hosts = HostsFile(*context_.pod, context_.address, Snapshot(node_.services), Snapshot(node_.slices));
  if (hosts == hosts_) return {};
  SKIFF_TRY(OverwriteFile(context_.folder / "hosts", hosts, 0644));
  hosts_ = std::move(hosts);
  return {};
}

Result<> PodRunner::Publish() {
  PodFacts facts{.address = context_.address,
                 .initialized = initialized_,
                 .finished = finished_,
                 .deadline_exceeded = deadline_exceeded_};
  for (const ContainerRunner& container : containers_) {
    (container.role() == ContainerRole::kMain ? facts.containers : facts.init_containers).push_back(container.status());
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

void PodRunner::WarnOnce(std::string_view reason, const std::string& message) {
  if (reported_.insert(message).second) node_.events.Warning(*context_.pod, reason, message);
}

}  // namespace skiff::containers
