#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "apiserver/registry/strategy.h"

namespace skiff::apiserver {

// For CustomResourceDefinitions themselves.
std::shared_ptr<const Strategy> DefinitionStrategy();

// The canonical bytes of a definition sent as protobuf in Kubernetes' envelope.
Result<std::string> DefinitionFromEnvelope(const api::Type& type, std::string_view body);

}  // namespace skiff::apiserver
