#pragma once

#include <optional>
#include <set>
#include <string_view>

#include "proto/core/v1/pod.pb.h"

namespace skiff::controllers::scheduler {

inline constexpr char kNodeAffinityMismatch[] = "node(s) didn't match Pod's node affinity/selector";

// The only nodes that the pod can have, if its affinity lists them by name, as a DaemonSet's does.
std::optional<std::set<std::string_view>> NamedNodes(const core::v1::PodSpec& spec);

}  // namespace skiff::controllers::scheduler
