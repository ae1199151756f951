#pragma once

#include <string>
#include <string_view>

#include "api/json.h"

namespace skiff::lite {

// kubectl's JSONPath templates: text with {.paths}, {"strings"} and {range .path}...{end}. A path that matches
// nothing prints nothing, and several matches are printed with spaces between.
Result<std::string> FillPathTemplate(std::string_view pattern, const api::Json& root);

}  // namespace skiff::lite
