#pragma once

#include <string>
#include <string_view>

#include "api/type.h"

namespace skiff::api {

// The same as Encode, and quicker by as much as the message has in common with `like`: the canonical bytes of another
// of its type, or none.
std::string Reencode(const Message& message, std::string_view like);

}  // namespace skiff::api
