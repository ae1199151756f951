#pragma once

#include <google/protobuf/repeated_ptr_field.h>

#include <initializer_list>
#include <string_view>

#include "proto/core/v1/scheduling.pb.h"

// Taints and tolerations.
namespace skiff::controllers {

using Taints = google::protobuf::RepeatedPtrField<core::v1::Taint>;
using Tolerations = google::protobuf::RepeatedPtrField<core::v1::Toleration>;

inline constexpr std::string_view kNoSchedule = "NoSchedule";
inline constexpr std::string_view kPreferNoSchedule = "PreferNoSchedule";
inline constexpr std::string_view kNoExecute = "NoExecute";

// The keys of the taints that stand for a node's state.
inline constexpr std::string_view kTaintNotReady = "node.kubernetes.io/not-ready";
inline constexpr std::string_view kTaintUnreachable = "node.kubernetes.io/unreachable";
inline constexpr std::string_view kTaintUnschedulable = "node.kubernetes.io/unschedulable";
inline constexpr std::string_view kTaintMemoryPressure = "node.kubernetes.io/memory-pressure";
inline constexpr std::string_view kTaintDiskPressure = "node.kubernetes.io/disk-pressure";
inline constexpr std::string_view kTaintPidPressure = "node.kubernetes.io/pid-pressure";
inline constexpr std::string_view kTaintNetworkUnavailable = "node.kubernetes.io/network-unavailable";

core::v1::Taint MakeTaint(std::string_view key, std::string_view effect);

bool ToleratesTaint(const core::v1::Toleration& toleration, const core::v1::Taint& taint);
// The first that tolerates the taint, or null.
const core::v1::Toleration* FindToleration(const Tolerations& tolerations, const core::v1::Taint& taint);

// The first taint with one of these effects that nothing tolerates, or null. By default, one that keeps new pods off.
const core::v1::Taint* FindUntoleratedTaint(const Taints& taints, const Tolerations& tolerations,
                                            std::initializer_list<std::string_view> effects = {kNoSchedule,
                                                                                               kNoExecute});

}  // namespace skiff::controllers
