#pragma once

#include "api/resource_list.h"
#include "proto/core/v1/pod.pb.h"

// What a pod needs at its peak. Containers and sidecars add up; an init container runs beside only the sidecars that
// come before it. Pod-level resources replace that figure for CPU, memory and huge pages. The overhead comes on top.
namespace skiff::api {

ResourceList PodRequests(const core::v1::PodSpec& spec);
// The overhead is added only to resources that are limited.
ResourceList PodLimits(const core::v1::PodSpec& spec);

// As above, but a container that is being resized counts with the greater of what it asks and what it still holds.
ResourceList PodRequests(const core::v1::Pod& pod);
ResourceList PodLimits(const core::v1::Pod& pod);

// Of the containers alone, without pod-level resources or overhead.
ResourceList ContainerRequests(const core::v1::PodSpec& spec);
ResourceList ContainerLimits(const core::v1::PodSpec& spec);

}  // namespace skiff::api
