#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "api/conditions.h"
#include "containers/pod/probes.h"
#include "containers/pod/state.h"
#include "kubelet/container_status.h"

namespace skiff::containers {

// Seconds from a spec, bounded so that no deadline overflows.
inline Duration SpecSeconds(int64_t seconds) { return std::chrono::seconds(std::clamp<int64_t>(seconds, 0, 1 << 30)); }

// Runs one container of a pod, on a fiber: starts it, probes it, restarts it as its policy says, and stops it.
// Each run is a container of its own in the engine, and the one before the newest is kept for its log.
class ContainerWorker {
 public:
  ContainerWorker(PodState& state, std::string name, kubelet::ContainerRole role);

  const core::v1::ContainerStatus& status() const { return status_; }
  // It is active from Start until it has stopped, or has ended with no restart due.
  kubelet::ContainerFacts Facts() const;
  // Whether its newest run began no earlier than this.
  bool RanSince(Time time) const { return started_at_ >= time; }

  // Takes over what an earlier node left among the pod's containers.
  Result<> Adopt(const std::vector<ListedContainer>& containers);
  // Has the next Start run it whatever its policy says, as an init container must in a new network.
  void RunAgain() { run_again_ = true; }
  void Start();
  // Asks for a graceful stop, which turns into a kill at the deadline. A later call may bring that forward.
  void Stop(Deadline deadline);

  // The node has room for the resources in its spec, so it is to have them.
  void Allocate();
  // While it does not hold what it was allocated, the condition that says so.
  std::optional<api::ConditionUpdate> ResizeInProgress() const;

  // The spec, an object that it refers to, or the node has changed.
  void Wake();
  // The engine may have news of the container.
  void Resync();

 private:
  const core::v1::Container& spec() const { return ephemeral_ ? *ephemeral_ : *FindContainer(*state_.pod, name_); }
  core::v1::Container AllocatedSpec() const;
  bool running() const { return status_.state().has_running(); }
  bool Interrupted() const { return stop_by_ || state_.node.stopping; }
  bool Done() const;
  ActionTarget Target() const;

  void Run();
  void AwaitRestart();
  Result<> Launch();
  void AwaitRetry(const Error& error);
  void Pause(Deadline until);

  void Supervise();
  void Resize();
  Result<> UpdateResources(const core::v1::ResourceRequirements& resources) const;
  Prober::Report ProbeReport(std::string kind);
  Deadline KillTime() const;
  void Terminate();
  void Hook(const core::v1::LifecycleHandler& handler, bool pre_stop);
  void AwaitChange(Deadline deadline);

  Result<> Observe();
  void BeginRun(const std::string& id, int attempt);
  void EndRun(core::v1::ContainerStateTerminated exit);
  void Record(std::string reason, std::string message) const;
  void Warn(std::string reason, std::string message) const;

  PodState& state_;
  Timer& timer_;
  const std::string name_;
  const kubelet::ContainerRole role_;
  std::optional<core::v1::Container> ephemeral_;  // The spec of one, which never changes.
  core::v1::ContainerStatus status_;
  core::v1::ResourceRequirements allocated_;
  std::string resize_failure_;

  Time started_at_;
  std::string stop_signal_;
  std::optional<Deadline> stop_by_;  // The pod's request.
  std::optional<Deadline> kill_by_;  // This run's own verdict: a probe or a hook failed, or the spec changed.
  std::string kill_reason_;
  int32_t retries_ = 0;  // Restarts and pulls that count towards the back-off.
  bool run_again_ = false;
  bool resync_due_ = false;
  bool active_ = false;

  std::shared_ptr<net::SocketGroup> pending_call_;  // Of the pull or the hook under way.
  Signal wake_;
  TaskGroup fiber_;
};

}  // namespace skiff::containers
