#pragma once

#include <string_view>

#include "api/conditions.h"
#include "proto/core/v1/pod.pb.h"

// The conditions that a node gives a pod. Each follows from a status whose phase and containers are up to date.
namespace skiff::kubelet {

// The reason for Ready=False when the control plane sets it for a node that cannot. The node takes it back.
inline constexpr char kNodeNotReady[] = "NodeNotReady";

api::ConditionUpdate ScheduledCondition();
api::ConditionUpdate ReadyToStartContainersCondition(bool sandbox_runs);
api::ConditionUpdate InitializedCondition(const core::v1::PodStatus& status, bool initialized);
// Of the sidecars and the main containers.
api::ConditionUpdate ContainersReadyCondition(const core::v1::PodSpec& spec, const core::v1::PodStatus& status);
// That, and every readiness gate. The message calls a gate that is shut by `gate_noun`.
api::ConditionUpdate ReadyCondition(const core::v1::PodSpec& spec, const core::v1::PodStatus& status,
                                    std::string_view gate_noun = "readiness gate");

}  // namespace skiff::kubelet
