#pragma once

#include "containers/environment.h"
#include "containers/services/endpoints.h"
#include "controllers/endpoints/pod_slices.h"

namespace skiff::containers {

using controllers::IsManagedSlice;
using PodList = std::vector<std::shared_ptr<const core::v1::Pod>>;

[[deprecated("use controllers::DesiredSlices")]] inline std::vector<discovery::v1::EndpointSlice> DesiredSlices(
    const core::v1::Service& service, const PodList& pods) {
  std::vector<core::v1::Pod> copies;
  for (const auto& pod : pods) copies.push_back(*pod);
  return controllers::DesiredSlices(service, copies);
}

}  // namespace skiff::containers
