#pragma once

#include <initializer_list>
#include <span>
#include <string>
#include <string_view>

#include "base/bytes.h"

namespace skiff::api {

// Of stored classes, the newest that has "true" in one of these annotations. Empty if none has.
std::string DefaultClassName(std::span<const Bytes> classes, std::initializer_list<std::string_view> annotations);

}  // namespace skiff::api
