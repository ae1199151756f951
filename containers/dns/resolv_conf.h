#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "proto/core/v1/pod.pb.h"

namespace skiff::containers {

inline constexpr char kClusterDomain[] = "cluster.local";

struct ResolvConf {
  std::string Text() const;

  std::vector<std::string> nameservers;
  std::vector<std::string> searches;
  std::vector<std::string> options;  // Such as "ndots:5".
};

ResolvConf ParseResolvConf(std::string_view text);
// A file that is not there says nothing.
Result<ResolvConf> ReadResolvConf(const std::string& path);

// Where pods find the DNS server: by convention the tenth address of the Services' range, or in a smaller one the
// first.
std::string ClusterDnsAddress(std::string_view service_range);

// What the pod's dnsPolicy and dnsConfig make of the host's settings.
ResolvConf PodResolvConf(const core::v1::Pod& pod, const ResolvConf& host, const std::string& cluster_dns);

}  // namespace skiff::containers
