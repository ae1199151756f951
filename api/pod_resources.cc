#include "api/pod_resources.h"

#include <algorithm>

namespace skiff::api {
namespace {

enum class ResourceSide { kRequests, kLimits };

const QuantityMap& QuantitiesOn(ResourceSide side, const core::v1::ResourceRequirements& resources) {
  return side == ResourceSide::kRequests ? resources.requests() : resources.limits();
}

bool IsResizeInfeasible(const core::v1::PodStatus& status) {
  return std::ranges::any_of(status.conditions(), [](const core::v1::PodCondition& condition) {
    return condition.type() == "PodResizePending" && condition.reason() == "Infeasible";
  });
}

// Of a container or a sidecar, which can be resized.
ResourceList ResizableAmounts(ResourceSide side, const core::v1::Container& container,
                              const core::v1::PodStatus& status) {
  ResourceList amounts(QuantitiesOn(side, container.resources()));
  for (const auto* statuses : {&status.container_statuses(), &status.init_container_statuses()}) {
    for (const core::v1::ContainerStatus& held : *statuses) {
      if (held.name() != container.name() || !held.has_resources()) continue;
      if (IsResizeInfeasible(status)) amounts = {};
      amounts.RaiseTo(ResourceList(QuantitiesOn(side, held.resources())));
      if (side == ResourceSide::kRequests) amounts.RaiseTo(ResourceList(held.allocated_resources()));
    }
  }
  return amounts;
}

// With init containers of 3, a sidecar of 1, and then 4, and containers of 1 and 2: max(3, 1 + 4, 1 + 1 + 2) = 5.
ResourceList PeakOfContainers(ResourceSide side, const core::v1::PodSpec& spec,
                              const core::v1::PodStatus& status = core::v1::PodStatus::default_instance()) {
  ResourceList running;
  ResourceList init_peak;
  for (const core::v1::Container& container : spec.init_containers()) {
    if (container.restart_policy() == "Always") {
      running += ResizableAmounts(side, container, status);
    } else {
      init_peak.RaiseTo(ResourceList(QuantitiesOn(side, container.resources())) += running);
    }
  }
  for (const core::v1::Container& container : spec.containers()) running += ResizableAmounts(side, container, status);
  running.RaiseTo(init_peak);
  return running;
}

ResourceList PeakOfPod(ResourceSide side, const core::v1::PodSpec& spec,
                       const core::v1::PodStatus& status = core::v1::PodStatus::default_instance()) {
  ResourceList peak = PeakOfContainers(side, spec, status);
  for (const auto& [name, amount] : ResourceList(QuantitiesOn(side, spec.resources()))) {
    if (name == "cpu" || name == "memory" || name.starts_with("hugepages-")) peak[name] = amount;
  }
  for (const auto& [name, amount] : ResourceList(spec.overhead())) {
    if (side == ResourceSide::kRequests || !peak.Get(name).zero()) peak[name] += amount;
  }
  return peak;
}

}  // namespace

ResourceList PodRequests(const core::v1::PodSpec& spec) { return PeakOfPod(ResourceSide::kRequests, spec); }

ResourceList PodLimits(const core::v1::PodSpec& spec) { return PeakOfPod(ResourceSide::kLimits, spec); }

ResourceList PodRequests(const core::v1::Pod& pod) {
  return PeakOfPod(ResourceSide::kRequests, pod.spec(), pod.status());
}

ResourceList PodLimits(const core::v1::Pod& pod) { return PeakOfPod(ResourceSide::kLimits, pod.spec(), pod.status()); }

ResourceList ContainerRequests(const core::v1::PodSpec& spec) {
  return PeakOfContainers(ResourceSide::kRequests, spec);
}

ResourceList ContainerLimits(const core::v1::PodSpec& spec) { return PeakOfContainers(ResourceSide::kLimits, spec); }

}  // namespace skiff::api
