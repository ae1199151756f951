#pragma once

#include <string_view>
#include <vector>

#include "api/json.h"
#include "api/schema.h"
#include "base/result.h"

// The fields of a CustomResourceDefinition. It has no message, because its schemas are JSON of several shapes.
namespace skiff::apiserver {

// Drops unknown fields, which it reports, and empty ones, as a round trip through Kubernetes' types would.
// Returns the fields that are of the wrong type, which it leaves.
std::vector<Cause> NormalizeDefinition(api::Json& content, api::FieldWarnings& warnings);

// The fields as a message would describe them, for OpenAPI. A number is a kScalar, and JSON of any shape a kAny.
const api::Schema& SchemaOfDefinitions();

// The spec and status in a definition's protobuf.
Result<api::Json> DefinitionContentFromWire(std::string_view bytes);

}  // namespace skiff::apiserver
