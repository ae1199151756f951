#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace skiff::api {

// Where the first byte is that a JSON string must escape, or else the text's size.
inline size_t FindJsonEscape(std::string_view text) {
  constexpr uint64_t kEachByte = 0x0101010101010101;
  // Subtracting borrows from the top bit only in a word with a byte below the bound.
  const auto any_below = [](uint64_t word, uint64_t bound) { return (word - bound * kEachByte) & ~word; };
  const auto is_plain_word = [&](size_t start) {
    uint64_t word = 0;
    std::memcpy(&word, text.data() + start, sizeof word);
    const uint64_t found =
        any_below(word, ' ') | any_below(word ^ ('"' * kEachByte), 1) | any_below(word ^ ('\\' * kEachByte), 1);
    return (found & (0x80 * kEachByte)) == 0;
  };
  size_t at = 0;
  if (text.size() >= sizeof(uint64_t)) {
    const size_t last = text.size() - sizeof(uint64_t);
    while (at < last && is_plain_word(at)) at += sizeof(uint64_t);
    if (at >= last && is_plain_word(last)) return text.size();
  }
  while (at < text.size() && static_cast<unsigned char>(text[at]) >= ' ' && text[at] != '"' && text[at] != '\\') ++at;
  return at;
}

}  // namespace skiff::api
