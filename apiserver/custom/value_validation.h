#pragma once

#include <vector>

#include "apiserver/custom/walk.h"

namespace skiff::apiserver {

// Where the value breaks its schema, rules aside. A value that this write leaves as it was is not blamed: that is
// how a schema can be tightened under objects that exist.
std::vector<Cause> CheckConstraints(const SchemaValue& value);

}  // namespace skiff::apiserver
