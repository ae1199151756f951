#pragma once

#include "api/object.h"

namespace skiff::apiserver {

// Whether two messages of one type differ at most in how amounts are spelt, as 1Ki and 1024 do. For a part of an object
// that may not change: it is slow only when the answer is likely to be no.
bool EquivalentMessages(const api::Message& a, const api::Message& b);

}  // namespace skiff::apiserver
