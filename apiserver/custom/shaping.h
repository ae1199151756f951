#pragma once

#include "apiserver/custom/structure.h"

// What a schema does to a value before it is checked. Each function returns whether it changed anything.
namespace skiff::apiserver {

// Drops and reports fields that the schema does not know. Drops nulls that it neither allows nor has a default for.
bool PruneToStructure(const Structure& structure, api::Json& value, api::FieldWarnings& warnings);

bool FillDefaults(const Structure& structure, api::Json& value);

}  // namespace skiff::apiserver
