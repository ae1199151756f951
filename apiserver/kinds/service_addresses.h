#pragma once

#include <memory>
#include <string_view>

#include "apiserver/kinds/taken_addresses.h"
#include "apiserver/registry/strategy.h"
#include "proto/core/v1/service.pb.h"

namespace skiff::apiserver {

inline bool UsesNodePorts(const core::v1::ServiceSpec& spec) {
  return spec.type() == "NodePort" || spec.type() == "LoadBalancer";
}

inline bool UsesHealthCheckPort(const core::v1::ServiceSpec& spec) {
  return spec.type() == "LoadBalancer" && spec.external_traffic_policy() == "Local";
}

// Gives the Service the cluster IP and node ports that it lacks, and checks that those it asks for are free. The
// Services themselves are the only record of what is taken, so nothing can leak; a precondition keeps two concurrent
// writes from taking the same. A caller that keeps `taken` from one call to the next spares it a list of all Services.
Result<> AllocateServiceAddresses(core::v1::Service& service, const core::v1::Service* old, std::string_view ip_range,
                                  Change& change,
                                  const std::shared_ptr<TakenAddresses>& taken = std::make_shared<TakenAddresses>());

}  // namespace skiff::apiserver
