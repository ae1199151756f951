#pragma once

#include "apiserver/custom/schema.h"

namespace skiff::apiserver {

// Drops and reports fields that the schema does not know. Drops nulls that it neither allows nor has a default for.
// Whether that changed the value.
bool PruneToStructure(const StructuralSchema& structure, api::Json& value, api::FieldWarnings& warnings);
// The same, but a null that breaks the schema stays.
bool PruneUnknownFields(const StructuralSchema& structure, api::Json& value, api::FieldWarnings& warnings);

}  // namespace skiff::apiserver
