#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "apiserver/registry/registry.h"

// CustomResourceDefinitions, and the resources that they define.
namespace skiff::apiserver {

// For the definitions themselves.
std::shared_ptr<const Strategy> DefinitionStrategy();

// Serves what the stored definitions define, and deletes a definition's objects with it. Call it last: it goes on
// with any such deletion that a restart interrupted.
void InstallCustomResources(Registry& registry);

// The canonical bytes of a definition sent as protobuf in Kubernetes' envelope.
Result<std::string> DefinitionFromEnvelope(const api::Type& type, std::string_view body);

}  // namespace skiff::apiserver
