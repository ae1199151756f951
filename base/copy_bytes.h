#pragma once

#include <cstring>
#include <string_view>

namespace skiff {

// Returns the end of the copy. Most names and values are short enough for two moves that overlap, which spares a call.
// (Before g++ 15, std::ranges::copy moves such bytes one at a time.)
inline char* CopyBytes(std::string_view from, char* to) {
  const size_t size = from.size();
  const auto both_ends = [&](size_t width) {
    std::memcpy(to, from.data(), width);
    std::memcpy(to + size - width, from.data() + size - width, width);
  };
  if (size > 32) {
    std::memcpy(to, from.data(), size);
  } else if (size >= 16) {
    both_ends(16);
  } else if (size >= 8) {
    both_ends(8);
  } else if (size >= 4) {
    both_ends(4);
  } else {
    for (size_t i = 0; i < size; ++i) to[i] = from[i];
  }
  return to + size;
}

}  // namespace skiff
