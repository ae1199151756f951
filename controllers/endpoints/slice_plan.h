#pragma once

#include <span>
#include <vector>

#include "controllers/runner/plan.h"
#include "proto/discovery/v1/endpoint_slice.pb.h"

namespace skiff::controllers {

inline constexpr char kServiceNameLabel[] = "kubernetes.io/service-name";
inline constexpr char kSliceManagedByLabel[] = "endpointslice.kubernetes.io/managed-by";

// What a Service's slices should hold between them.
struct WantedSlices {
  meta::v1::ObjectMeta metadata;  // That of a new slice.
  // One for each address type and set of ports, however many endpoints that makes. One with none asks for an empty
  // slice.
  std::vector<discovery::v1::EndpointSlice> groups;
  int capacity = 100;  // Endpoints in a slice.
  bool sets_annotations = false;
};

// Writes as few slices as it can: an endpoint stays where it is, and new ones go first to slices that must be written
// anyway. Of the `stored` slices, those that are not needed or have another owner are deleted.
std::vector<Action> PlanSlices(const WantedSlices& wanted, std::span<const Object* const> stored);

}  // namespace skiff::controllers
