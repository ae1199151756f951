#pragma once

#include "containers/context.h"
#include "containers/pod/launch.h"

namespace skiff::containers {

[[deprecated("pass a PodState")]] inline Result<api::Json> ObtainImage(const PodContext& context,
                                                                       const core::v1::Container& container,
                                                                       const std::shared_ptr<net::SocketGroup>& group) {
  return ObtainImage(released::PodCopy(context).state, container, group);
}

[[deprecated("pass a PodState")]] inline Result<std::string> CreateContainer(const PodContext& context,
                                                                             const core::v1::Container& container,
                                                                             api::Json image, int attempt) {
  return CreateContainer(released::PodCopy(context).state, container, std::move(image), attempt);
}

[[deprecated("pass a PodState")]] inline std::string TerminationMessage(const PodContext& context,
                                                                        const core::v1::Container& container,
                                                                        const InspectedContainer& ended) {
  return TerminationMessage(released::PodCopy(context).state, container, ended);
}

}  // namespace skiff::containers
