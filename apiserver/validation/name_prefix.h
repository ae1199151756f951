#pragma once

#include "apiserver/validation/validation.h"

namespace skiff::apiserver {

// A generateName that is new or has changed. ValidateMetadata does this for a creation. Whether it is done for an
// update is up to the kind.
void ValidateNamePrefix(const Change& change, api::NameCheck check, const FieldPath& root);

}  // namespace skiff::apiserver
