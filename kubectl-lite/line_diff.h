#pragma once

#include <string>
#include <string_view>

namespace skiff::lite {

// The hunks of a unified diff with three lines of context. Empty if the texts have the same lines.
std::string UnifiedDiff(std::string_view before, std::string_view after, bool color = false);

}  // namespace skiff::lite
