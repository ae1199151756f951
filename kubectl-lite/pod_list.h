#pragma once

#include <string>
#include <vector>

#include "kubectl-lite/targets.h"
#include "proto/core/v1/pod.pb.h"

namespace skiff::lite {

// An empty namespace is all of them.
Result<std::vector<core::v1::Pod>> ListPods(Session& session, std::string namespace_name, client::ListOptions options);

// A workload's label selector, or a Service's plain labels, as text.
Result<std::string> PodSelectorOf(const Object& owner);

Result<std::vector<core::v1::Pod>> PodsControlledBy(Session& session, const Object& owner);

}  // namespace skiff::lite
