#include "api/text/unicode.h"

#include <cstdint>
#include <cstring>

namespace skiff::api {
namespace {

// The size of the multi-byte character that starts the text, or 0 if it is malformed.
size_t Utf8SequenceSize(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  const size_t size = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
  if (lead < 0xc2 || lead > 0xf4 || text.size() < size) return 0;
  char32_t character = lead & (0x7fU >> size);
  for (const char byte : text.substr(1, size - 1)) {
    if ((byte & 0xc0) != 0x80) return 0;
    character = character << 6 | (byte & 0x3f);
  }
  constexpr char32_t kLeast[] = {0, 0, 0x80, 0x800, 0x10000};
  return character < kLeast[size] || character > 0x10ffff || IsSurrogate(character) ? 0 : size;
}

Result<> ConvertUtf16(std::string_view bytes, bool little_endian, std::string& out) {
  if (bytes.size() % 2 != 0) return Fail(Reason::kBadRequest, "the UTF-16 text ends in the middle of a character");
  const auto unit_at = [&](size_t at) -> char32_t {
    if (at >= bytes.size()) return 0;
    return static_cast<unsigned char>(bytes[at + little_endian]) << 8 |
           static_cast<unsigned char>(bytes[at + !little_endian]);
  };
  for (size_t at = 0; at < bytes.size(); at += 2) {
    char32_t character = unit_at(at);
    if (IsSurrogate(character)) {
      at += 2;
      character = JoinSurrogates(character, unit_at(at));
      if (character == 0) return Fail(Reason::kBadRequest, "the UTF-16 text is malformed near byte {}", at);
    }
    AppendUtf8(out, character);
  }
  return {};
}

}  // namespace

size_t Utf8PrefixSize(std::string_view text) {
  size_t at = 0;
  while (at < text.size()) {
    if (uint64_t word = 0; text.size() - at >= sizeof word) {
      std::memcpy(&word, text.data() + at, sizeof word);
      if ((word & 0x8080808080808080) == 0) {
        at += sizeof word;
        continue;
      }
    }
    const size_t size = static_cast<unsigned char>(text[at]) < 0x80 ? 1 : Utf8SequenceSize(text.substr(at));
    if (size == 0) break;
    at += size;
  }
  return at;
}

std::string RepairUtf8(std::string_view text) {
  std::string out;
  for (size_t good = 0; (good = Utf8PrefixSize(text)) < text.size(); text.remove_prefix(good + 1)) {
    out += text.substr(0, good);
    AppendUtf8(out, kReplacementCharacter);
  }
  return out += text;
}

void AppendUtf8(std::string& out, char32_t character) {
  const int trailing = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
  constexpr char32_t kLead[] = {0, 0xc0, 0xe0, 0xf0};
  out += static_cast<char>(kLead[trailing] | character >> 6 * trailing);
  for (int shift = 6 * (trailing - 1); shift >= 0; shift -= 6) {
    out += static_cast<char>(0x80 | (character >> shift & 0x3f));
  }
}

char32_t JoinSurrogates(char32_t high, char32_t low) {
  if ((high & 0xfc00) != 0xd800 || (low & 0xfc00) != 0xdc00) return 0;
  return 0x10000 + ((high & 0x3ff) << 10 | (low & 0x3ff));
}

Result<std::string_view> DecodeSavedText(std::string_view bytes, std::string& storage) {
  const bool marked = bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff");
  // Without a mark, UTF-16 shows in the zero half of the ASCII character that any manifest starts with.
  if (marked || (bytes.size() >= 2 && (bytes[0] == 0) != (bytes[1] == 0))) {
    SKIFF_TRY(ConvertUtf16(bytes, marked ? bytes[0] == '\xff' : bytes[1] == 0, storage));
    bytes = storage;
  }
  constexpr std::string_view kMark = "\xef\xbb\xbf";
  if (bytes.starts_with(kMark)) bytes.remove_prefix(kMark.size());
  return bytes;
}

}  // namespace skiff::api
