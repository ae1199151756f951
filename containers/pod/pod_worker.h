#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "containers/pod/container_worker.h"
#include "containers/pod/context.h"

namespace skiff::containers {

// Takes one pod through its life: its volumes and network, its containers in order, their stop and their removal.
// A second fiber publishes the status, so a slow engine never delays news that is already known.
class PodWorker {
 public:
  PodWorker(NodeContext& node, std::shared_ptr<const core::v1::Pod> pod);

  // Returns once the pod and its containers are gone, or the node is leaving.
  void Run();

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

  void Adopt();
  void UseSandbox(const InspectedContainer& sandbox);
  Result<> SetUp();
  void RunContainers();
  void StartWhatIsDue();
  bool SandboxRuns();
  void StopContainers();
  void Finish();
  void RemoveAll();

  void PublishChanges();
  Result<> WriteHosts();
  Result<> Publish();
  void WarnOnce(std::string_view reason, const std::string& message);

  PodContext context_;
  NodeContext& node_;
  std::deque<ContainerWorker> containers_;  // In the order in which they start.

  Time sandbox_started_;
  std::optional<Deadline> stop_began_;
  bool adopted_ = false;
  bool initialized_ = false;
  bool finished_ = false;
  bool deadline_exceeded_ = false;
  bool vanished_ = false;
  bool resync_due_ = false;
  bool files_stale_ = true;
  bool publishing_ = true;

  std::string hosts_;
  std::set<std::string> reported_;
  Signal wake_;
  Signal publish_;
  TaskGroup publisher_;
};

}  // namespace skiff::containers
