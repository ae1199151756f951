#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace skiff {

// The pieces between separators, empty ones included. Empty text has no pieces.
std::vector<std::string_view> Split(std::string_view text, char separator);
// What comes before the first separator, and what comes after it.
std::pair<std::string_view, std::string_view> Cut(std::string_view text, char separator);
std::string_view Trim(std::string_view text);
std::string Lower(std::string_view text);
bool EqualIgnoringCase(std::string_view a, std::string_view b);

// The text with control characters escaped: safe on one line of a log, a header or a terminal.
std::string Printable(std::string_view text);

bool IsUtf8(std::string_view bytes);
// The text with each byte that is not part of valid UTF-8 replaced by U+FFFD: safe in protobuf and JSON.
std::string WellFormed(std::string_view text);
// False for a surrogate, or a number past the last code point.
bool AppendUtf8(std::string& text, char32_t code_point);
size_t CountCodePoints(std::string_view text);
// Where the code point of this index starts, or the text's size if there are not so many.
size_t OffsetOfCodePoint(std::string_view text, size_t index);

std::string EncodeBase64(std::string_view bytes);
// Skips line breaks. Nothing if the text is not padded, standard base64.
std::optional<std::string> DecodeBase64(std::string_view text);
// In the alphabet for URLs, without padding.
std::string EncodeBase64Url(std::string_view bytes);
std::optional<std::string> DecodeBase64Url(std::string_view text);
// In lower case.
std::string EncodeHex(std::string_view bytes);

// FNV-1a: the same on every machine and in every release. Not collision-resistant.
uint64_t Fingerprint(std::string_view bytes);

// Nothing unless the whole text is a decimal number that fits.
template <typename Integer = int64_t>
std::optional<Integer> ParseInteger(std::string_view text) {
  Integer value = 0;
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (failure != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

template <typename Range, typename T>
bool Contains(const Range& range, const T& value) {
  return std::find(std::begin(range), std::end(range), value) != std::end(range);
}

}  // namespace skiff
