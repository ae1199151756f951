#pragma once

#include <string_view>

#include "api/aggregation.h"
#include "api/conditions.h"
#include "proto/apiregistration/v1/api_service.pb.h"

// The APIServices that stand for what the API server serves itself.
namespace skiff::api {

// Its value is "onstart" for a built-in API, and "true" for one of custom resources.
inline constexpr char kAutoManagedLabel[] = "kube-aggregator.kubernetes.io/automanaged";

inline ConditionUpdate LocalAvailability() {
  return {"Available", "True", "Local", "Local APIServices are always available"};
}

// With the priorities of a custom API.
inline apiregistration::v1::APIService LocalApiService(std::string_view group, std::string_view version,
                                                       std::string_view managed) {
  apiregistration::v1::APIService registration;
  registration.mutable_metadata()->set_name(ApiServiceName(group, version));
  (*registration.mutable_metadata()->mutable_labels())[kAutoManagedLabel] = managed;
  apiregistration::v1::APIServiceSpec& spec = *registration.mutable_spec();
  *spec.mutable_group() = group;
  *spec.mutable_version() = version;
  spec.set_group_priority_minimum(1000);
  spec.set_version_priority(100);
  return registration;
}

}  // namespace skiff::api
