#pragma once

#include <string>
#include <string_view>

#include "containers/pod/references.h"
#include "containers/services/endpoints.h"

namespace skiff::containers {

// A container's variables. `env` overrides `envFrom`, and both override those that describe Services.
Result<KeyValues> BuildEnvironment(const core::v1::Pod& pod, const core::v1::Container& container,
                                   const DataReader& reader, const ServiceList& services);

// Replaces each $(NAME) that is defined, and each $$ with $.
std::string ExpandVariables(std::string_view text, const KeyValues& variables);

}  // namespace skiff::containers
