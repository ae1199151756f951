#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "api/json.h"
#include "containers/engine/runtime.h"
#include "containers/pod/volumes.h"

// From a pod's spec to what an engine is asked to create.
namespace skiff::containers {

std::string HostnameOf(const core::v1::Pod& pod);
// The same, unless the pod has a subdomain.
std::string FqdnOf(const core::v1::Pod& pod);

// Pods go on sending to the MAC address that they know for up to a minute. So the gateway has a fixed one, or else that
// of the gateway which it replaces.
Result<api::JsonObject> GatewayConfig(const Runtime& runtime, std::string_view mac_address = "");
Result<api::JsonObject> PodSandboxConfig(const Runtime& runtime, const core::v1::Pod& pod);

// What has been worked out for one run of a container.
struct LaunchPlan {
  api::Json image;  // As the engine describes it.
  KeyValues variables;
  std::vector<BindMount> mounts;
  Labels labels;
  std::string sandbox_id;
  bool podman = false;
  std::string target_id;  // Of the container whose processes it is to see, if any.
};

// Adds the limits and the weight to a HostConfig.
void AddResources(const core::v1::ResourceRequirements& resources, api::JsonObject& host);

Result<api::JsonObject> ContainerConfig(const core::v1::Pod& pod, const core::v1::Container& container,
                                        const LaunchPlan& plan);

}  // namespace skiff::containers
