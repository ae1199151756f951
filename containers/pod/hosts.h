#pragma once

#include <string>
#include <vector>

#include "containers/pod/state.h"
#include "containers/pod/volumes.h"

// The files by which a pod resolves names.
namespace skiff::containers {

// The pod's /etc/hosts: its own name, its hostAliases, and the names of these Services.
std::string HostsFile(const core::v1::Pod& pod, const std::string& address, const ServiceList& services,
                      const SliceList& slices);

// Writes a pod's /etc/hosts and /etc/resolv.conf in its folder.
class NameFiles {
 public:
  static std::vector<BindMount> Mounts(const PodState& state);

  // The next write starts afresh.
  void UseSandbox(const InspectedContainer& sandbox);
  Result<> Write(const PodState& state);

 private:
  // The containers that skiff 0.1.0 started know of no DNS server, so their /etc/hosts goes on listing every Service.
  bool lists_services_ = false;
  bool written_ = false;
  std::string hosts_;
};

}  // namespace skiff::containers
