#pragma once

#include "api/json.h"
#include "api/type.h"
#include "cel/shape.h"

// Objects as a policy's type check sees them.
namespace skiff::controllers {

// Null for a type without a message.
cel::ShapePtr ShapeOfBuiltinType(const api::Type& type);
// From the openAPIV3Schema of a definition.
cel::ShapePtr ShapeOfDefinedType(const api::Json& schema);

}  // namespace skiff::controllers
