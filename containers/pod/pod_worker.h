#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "containers/pod/container_worker.h"
#include "containers/pod/hosts.h"
#include "containers/pod/state.h"
#include "containers/pod/tokens.h"

namespace skiff::containers {

// Takes one pod through its life: its volumes and network, its containers in order, their stop and their removal.
// It writes nothing to the API: its controller asks it what to write, so a slow engine never delays what is known.
class PodWorker {
 public:
  // `changed` asks for a call of Reconcile.
  PodWorker(NodeState& node, std::shared_ptr<const core::v1::Pod> pod, std::function<void()> changed);

  // Returns once the pod and its containers are gone, or the node is leaving.
  void Run();
  // Brings the pod's files up to date, which may wait. The plan updates its status, and completes its deletion.
  controllers::Plan Reconcile();

  // Null if the pod is no longer in the API.
  void Update(std::shared_ptr<const core::v1::Pod> pod);
  // Something that the pod refers to, or the node, has changed.
  void Wake();
  // The engine may have news of the pod's containers.
  void Resync();

 private:
  std::vector<kubelet::ContainerFacts> Facts() const;
  bool Ending() const;
  bool Finished() const;
  Deadline ActiveDeadline() const;
  bool Overdue() const;
  Deadline StopDeadline();

  void AddEphemeralContainers();
  void Adopt();
  void UseSandbox(const InspectedContainer& sandbox);
  Result<> SetUp();
  void RunContainers();
  void StartWhatIsDue();
  bool SandboxRuns();
  void StopContainers();
  void Finish();
  void RemoveAll();

  void AllocateResources();
  void RefreshFiles();
  Result<> WriteVolumes(const core::v1::Pod& pod);
  std::optional<Duration> TimeToTokenRefresh() const;
  core::v1::PodStatus Status() const;
  void WarnOnce(std::string reason, const std::string& message);

  PodState state_;
  NodeState& node_;
  Timer& timer_;
  const std::function<void()> changed_;
  PodTokens tokens_{node_.client, node_.clock};
  std::deque<ContainerWorker> containers_;  // In the order in which they start.

  Time sandbox_started_;
  std::optional<Deadline> stop_began_;
  std::optional<api::ConditionUpdate> resize_pending_;
  bool adopted_ = false;
  bool initialized_ = false;
  bool finished_ = false;
  bool deadline_exceeded_ = false;
  bool vanished_ = false;
  bool resync_due_ = false;
  bool files_stale_ = true;
  bool removed_ = false;

  NameFiles name_files_;
  std::set<std::string> reported_;
  Signal wake_;
  FiberMutex folder_mutex_;  // So that no file is written after the folder has been removed.
};

}  // namespace skiff::containers
