#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include "api/text/file_encoding.h"
#include "base/text.h"

namespace skiff::api {

[[deprecated("use U'\\uFFFD'")]] inline constexpr char32_t kReplacementCharacter = 0xfffd;

[[deprecated("use skiff::IsUtf8")]] inline size_t Utf8PrefixSize(std::string_view text) {
  const std::string repaired = WellFormed(text);
  size_t size = std::ranges::mismatch(text, repaired).in1 - text.begin();
  // A bad sequence may start as its replacement does.
  while (!skiff::IsUtf8(text.substr(0, size))) --size;
  return size;
}

[[deprecated("use a Unicode library")]] inline bool IsSurrogate(char32_t unit) {
  return unit >= 0xd800 && unit <= 0xdfff;
}

[[deprecated("use a Unicode library")]] inline char32_t JoinSurrogates(char32_t high, char32_t low) {
  if ((high & 0xfc00) != 0xd800 || (low & 0xfc00) != 0xdc00) return 0;
  return 0x10000 + ((high & 0x3ff) << 10 | (low & 0x3ff));
}

}  // namespace skiff::api
