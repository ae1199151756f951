#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace skiff::containers {

// The number that all of these bytes, at most eight, spell.
inline uint64_t FromBigEndian(std::string_view bytes) {
  uint64_t number = 0;
  for (const unsigned char byte : bytes) number = number << 8 | byte;
  return number;
}

inline std::string BigEndian(uint64_t number, int size) {
  std::string bytes;
  while (size-- > 0) bytes += static_cast<char>(number >> (8 * size));
  return bytes;
}

}  // namespace skiff::containers
