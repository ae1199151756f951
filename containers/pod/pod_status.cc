#include "containers/pod/pod_status.h"

#include "api/object.h"
#include "containers/engine/runtime.h"
#include "kubelet/pod_conditions.h"
#include "kubelet/pod_phase.h"
#include "kubelet/resize.h"

namespace skiff::containers {

core::v1::PodStatus ComputePodStatus(const core::v1::Pod& pod, const PodFacts& facts, Time now) {
  core::v1::PodStatus status = pod.status();
  status.set_observed_generation(pod.metadata().generation());
  if (!status.has_start_time()) *status.mutable_start_time() = api::Timestamp(now);
  if (facts.deadline_exceeded && facts.finished) {
    if (!kubelet::IsTerminal(status)) status.set_phase("Failed");
    status.set_reason("DeadlineExceeded");
    status.set_message("Pod was active on the node longer than the specified deadline");
  }
  status.set_host_ip(kNodeAddress);
  status.clear_host_ips();
  status.add_host_ips()->set_ip(kNodeAddress);
  if (!facts.address.empty()) {
    status.set_pod_ip(facts.address);
    status.clear_pod_ips();
    status.add_pod_ips()->set_ip(facts.address);
  }
  status.mutable_init_container_statuses()->Assign(facts.init_containers.begin(), facts.init_containers.end());
  status.mutable_container_statuses()->Assign(facts.containers.begin(), facts.containers.end());
  status.mutable_ephemeral_container_statuses()->Assign(facts.ephemeral_containers.begin(),
                                                        facts.ephemeral_containers.end());
  status.set_phase(std::string(kubelet::PhaseOf(status, facts.finished)));

  const auto set = [&](const api::ConditionUpdate& condition) {
    api::SetCondition(*status.mutable_conditions(), condition, now)
        .set_observed_generation(status.observed_generation());
  };
  for (const api::ConditionUpdate& condition :
       {kubelet::ReadyToStartContainersCondition(!facts.address.empty()),
        kubelet::InitializedCondition(status, facts.initialized),
        kubelet::ReadyCondition(pod.spec(), status, "condition"), kubelet::ContainersReadyCondition(pod.spec(), status),
        kubelet::ScheduledCondition()}) {
    set(condition);
  }
  for (const auto& [type, condition] : {std::pair(kubelet::kResizePending, facts.resize_pending),
                                        std::pair(kubelet::kResizeInProgress, facts.resize_in_progress)}) {
    if (condition) {
      set(*condition);
    } else {
      api::RemoveCondition(*status.mutable_conditions(), type);
    }
  }
  return status;
}

}  // namespace skiff::containers
