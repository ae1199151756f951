#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "controllers/runner/cache.h"
#include "proto/core/v1/service.pb.h"

namespace skiff::controllers {

// A pod behind a Service, read from its bytes without parsing it. The views point into those.
struct ServiceBackend {
  core::v1::ObjectReference Reference() const;

  const Object* pod = nullptr;
  std::string_view ip;
  std::string_view node_name;
  std::string_view hostname;   // Empty unless the pod's subdomain is the Service.
  std::vector<int32_t> ports;  // For each of the Service's ports. Zero if the pod has none of that name.
};

// Whether the Service's endpoints are its pods, rather than what someone else lists.
bool SelectsBackends(const core::v1::Service& service);

// Those of the pods that have an IPv4 address and have not ended.
std::vector<ServiceBackend> BackendsAmong(const core::v1::Service& service, std::span<const Object* const> pods);

// Whether a pod's change can show in the endpoints of a Service that selects it.
bool ChangesBackend(const Delta& pod);

// The labels that a Service hands on to its Endpoints and EndpointSlices.
api::StringMap InheritedLabels(const core::v1::Service& service);

}  // namespace skiff::controllers
