#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "api/json.h"

namespace skiff::clusters {

// Changes a YAML mapping's text so that it reads as `wanted`, which has all of its keys. Only the lines of top-level
// values that differ are replaced, and of a list only those of items that differ, so comments and layout stay.
// The outcome is read back: nothing if it is not `wanted`, as with flow style, or an alias to what has gone.
std::optional<std::string> EditYaml(std::string_view text, const api::JsonObject& wanted);

}  // namespace skiff::clusters
