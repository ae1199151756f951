#pragma once

#include "apiserver/custom/schema.h"

namespace skiff::apiserver {

// Reports what keeps a version's schema from being structural: every field typed, and nothing that pruning, defaults
// or server-side apply could not follow.
void CheckStructural(const api::Json& schema, const FieldPath& at);

// Reports defaults that the schema itself would prune or refuse.
void CheckDefaults(const StructuralSchema& structure, const FieldPath& at);

}  // namespace skiff::apiserver
