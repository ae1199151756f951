#pragma once

#include <string>
#include <string_view>

#include "base/result.h"

namespace skiff::api {

inline constexpr char32_t kReplacementCharacter = 0xfffd;

// How many bytes at the start of the text are well-formed UTF-8.
size_t Utf8PrefixSize(std::string_view text);
inline bool IsUtf8(std::string_view text) { return Utf8PrefixSize(text) == text.size(); }
// With the replacement character for each byte that is not.
std::string RepairUtf8(std::string_view text);
void AppendUtf8(std::string& out, char32_t character);

inline bool IsSurrogate(char32_t unit) { return unit >= 0xd800 && unit <= 0xdfff; }
// The character that two UTF-16 units spell together, or 0 if they are no pair.
char32_t JoinSurrogates(char32_t high, char32_t low);

// A saved file's text without its byte-order mark. UTF-16 is converted into `storage`.
Result<std::string_view> DecodeSavedText(std::string_view bytes, std::string& storage);

}  // namespace skiff::api
