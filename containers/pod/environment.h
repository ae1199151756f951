#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "containers/pod/references.h"
#include "proto/core/v1/service.pb.h"

namespace skiff::containers {

using ServiceList = std::vector<std::shared_ptr<const core::v1::Service>>;

// A container's variables. `env` overrides `envFrom`, and both override those that describe Services.
Result<KeyValues> BuildEnvironment(const core::v1::Pod& pod, const core::v1::Container& container,
                                   const DataReader& reader, const ServiceList& services);

// Replaces each $(NAME) that is defined, and each $$ with $.
std::string ExpandVariables(std::string_view text, const KeyValues& variables);

// Whether the Service has an address of its own: it is neither headless nor an ExternalName.
bool HasClusterIp(const core::v1::Service& service);

}  // namespace skiff::containers
