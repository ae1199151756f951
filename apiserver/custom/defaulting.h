#pragma once

#include "apiserver/custom/schema.h"

namespace skiff::apiserver {

// Gives the value the schema's defaults. Whether that changed it.
bool FillDefaults(const StructuralSchema& structure, api::Json& value);

}  // namespace skiff::apiserver
