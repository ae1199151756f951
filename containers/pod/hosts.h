#pragma once

#include <string>

#include "containers/services/endpoints.h"
#include "proto/core/v1/pod.pb.h"

namespace skiff::containers {

// The pod's /etc/hosts: its own name, its hostAliases, and each name that cluster DNS would give a Service.
std::string HostsFile(const core::v1::Pod& pod, const std::string& address, const ServiceList& services,
                      const SliceList& slices);

}  // namespace skiff::containers
