#pragma once

#include <string_view>

namespace skiff::cel {

using FormatTest = bool (*)(std::string_view text);

// The test for a string format as a schema names it, such as "date-time". Null for a format that has none.
FormatTest FindFormat(std::string_view name);

}  // namespace skiff::cel
