#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// CEL counts in code points, and keeps text as UTF-8.
namespace skiff::cel {

size_t CountCodePoints(std::string_view text);
// Where the code point of this index starts, or the text's size if there are not so many.
size_t OffsetOfCodePoint(std::string_view text, size_t index);
// False for a surrogate, or a number past the last code point.
bool AppendCodePoint(std::string& text, uint32_t code);
bool IsUtf8(std::string_view bytes);

}  // namespace skiff::cel
