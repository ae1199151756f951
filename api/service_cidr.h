#pragma once

#include <optional>
#include <string>
#include <vector>

#include "api/ip_address.h"
#include "api/object.h"
#include "proto/networking/v1/service_cidr.pb.h"

namespace skiff::api {

// The one that holds --service-cluster-ip-range.
inline constexpr char kDefaultServiceCidr[] = "kubernetes";
inline constexpr char kServiceCidrFinalizer[] = "networking.k8s.io/service-cidr-finalizer";
inline constexpr char kServiceCidrReadyMessage[] = "Kubernetes Service CIDR is ready";

inline constexpr char kAddressManagerLabel[] = "ipaddress.kubernetes.io/managed-by";
inline constexpr char kClusterIpManager[] = "ipallocator.k8s.io";

// Of an IPAddress. Any other is somebody else's reservation.
inline bool StandsForClusterIp(const MetaView& address) {
  return address.Label(kAddressManagerLabel) == kClusterIpManager;
}

inline std::vector<IpRange> RangesOf(const networking::v1::ServiceCIDR& cidr) {
  std::vector<IpRange> ranges;
  for (const std::string& text : cidr.spec().cidrs()) {
    if (const std::optional<IpRange> range = IpRange::Parse(text)) ranges.push_back(*range);
  }
  return ranges;
}

}  // namespace skiff::api
