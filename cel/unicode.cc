#include "cel/unicode.h"

#include <algorithm>
#include <bit>

namespace skiff::cel {
namespace {

bool StartsCodePoint(char byte) { return (byte & 0xc0) != 0x80; }

}  // namespace

size_t CountCodePoints(std::string_view text) { return std::ranges::count_if(text, StartsCodePoint); }

size_t OffsetOfCodePoint(std::string_view text, size_t index) {
  for (size_t offset = 0; offset < text.size(); ++offset) {
    if (StartsCodePoint(text[offset]) && index-- == 0) return offset;
  }
  return text.size();
}

bool AppendCodePoint(std::string& text, uint32_t code) {
  if (code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff)) return false;
  constexpr uint32_t kLeadBits[] = {0x00, 0xc0, 0xe0, 0xf0};
  int following = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
  text += static_cast<char>(kLeadBits[following] | code >> 6 * following);
  while (following-- > 0) text += static_cast<char>(0x80 | (code >> 6 * following & 0x3f));
  return true;
}

bool IsUtf8(std::string_view bytes) {
  // A sequence is valid if encoding what it decodes to gives it back.
  while (!bytes.empty()) {
    const auto lead = static_cast<unsigned char>(bytes[0]);
    const int ones = std::countl_one(lead);
    const std::string_view sequence = bytes.substr(0, std::clamp(ones, 1, 4));
    uint32_t code = lead & 0x7f >> ones;
    for (const char byte : sequence.substr(1)) code = code << 6 | (byte & 0x3f);
    std::string encoded;
    if (!AppendCodePoint(encoded, code) || encoded != sequence) return false;
    bytes.remove_prefix(sequence.size());
  }
  return true;
}

}  // namespace skiff::cel
