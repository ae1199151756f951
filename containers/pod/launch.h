#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "containers/pod/state.h"

// The steps from a container's spec to a container that is ready to start. An error's details.kind is the reason
// that the container's status gives for waiting, such as "ErrImagePull".
namespace skiff::containers {

// Such as "spec.containers{web}".
std::string FieldPathOf(const core::v1::Pod& pod, const std::string& container);

// The description of the container's image, which is pulled first if its policy says so.
Result<api::Json> ObtainImage(const PodState& state, const core::v1::Container& container,
                              const std::shared_ptr<net::SocketGroup>& group);

// Returns the new container's ID.
Result<std::string> CreateContainer(const PodState& state, const core::v1::Container& container, api::Json image,
                                    int attempt);

// What the container left to be said about its end.
std::string TerminationMessage(const PodState& state, const core::v1::Container& container,
                               const InspectedContainer& ended);

}  // namespace skiff::containers
