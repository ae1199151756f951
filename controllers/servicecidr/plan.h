#pragma once

#include <span>
#include <string_view>

#include "api/ip_address.h"
#include "controllers/runner/plan.h"
#include "proto/networking/v1/service_cidr.pb.h"

namespace skiff::controllers {

// `service` has the address as its cluster IP, and `existing` is the IPAddress of that name. Either may be null.
Plan PlanIpAddress(std::string_view address, const Key* service, const Object* existing);

// `others` are the ranges of the ServiceCIDRs that are not being deleted, and `taken` the cluster IPs. Both matter only
// to one that is being deleted.
Plan PlanServiceCidr(networking::v1::ServiceCIDR cidr, std::span<const api::IpRange> others,
                     std::span<const api::IpAddress> taken, Time now);

}  // namespace skiff::controllers
