#pragma once

#include <string_view>
#include <vector>

#include "proto/core/v1/pod.pb.h"

// The ConfigMaps and Secrets without which a kubelet does not start a pod.
namespace skiff::kubelet {

// The views point into the pod's spec.
struct ConfigReference {
  bool secret = false;  // Otherwise a ConfigMap.
  std::string_view name;
  std::string_view key;  // Empty if the object need only exist.
  // What needs it: a volume, which holds up the whole pod, or else a container's variables.
  std::string_view volume;
  std::string_view container;
};

// Leaves out what is optional, and volumes that no container mounts.
std::vector<ConfigReference> RequiredConfig(const core::v1::PodSpec& pod);

}  // namespace skiff::kubelet
