#include "base/text.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/match.h>
#include <fmt/format.h>
#include <utf8.h>

#include <cstring>

namespace skiff {
namespace {

// Debian's Abseil has a string_view of its own.
absl::string_view AbslView(std::string_view text) { return {text.data(), text.size()}; }

// For counting in text that may be malformed, where utfcpp's iterators throw or overrun.
bool StartsCodePoint(char byte) { return (byte & 0xc0) != 0x80; }

}  // namespace

std::vector<std::string_view> Split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  if (text.empty()) return pieces;
  for (size_t at = text.find(separator); at != std::string_view::npos; at = text.find(separator)) {
    pieces.push_back(text.substr(0, at));
    text.remove_prefix(at + 1);
  }
  pieces.push_back(text);
  return pieces;
}

std::pair<std::string_view, std::string_view> Cut(std::string_view text, char separator) {
  const size_t at = text.find(separator);
  if (at == std::string_view::npos) return {text, {}};
  return {text.substr(0, at), text.substr(at + 1)};
}

std::string_view Trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  const size_t first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpace) - first + 1);
}

std::string Lower(std::string_view text) { return absl::AsciiStrToLower(AbslView(text)); }

bool EqualIgnoringCase(std::string_view a, std::string_view b) {
  return absl::EqualsIgnoreCase(AbslView(a), AbslView(b));
}

std::string Printable(std::string_view text) {
  std::string printable;
  printable.reserve(text.size());
  for (size_t i = 0; i < text.size(); ++i) {
    const auto byte = static_cast<unsigned char>(text[i]);
    const auto next = i + 1 < text.size() ? static_cast<unsigned char>(text[i + 1]) : 0;
    if (byte == '\n') {
      printable += "\\n";
    } else if (byte < 0x20 || byte == 0x7f) {
      printable += fmt::format("\\x{:02x}", byte);
    } else if (byte == 0xc2 && next >= 0x80 && next < 0xa0) {  // The C1 controls, in UTF-8.
      printable += fmt::format("\\u{:04x}", next);
      ++i;
    } else {
      printable += text[i];
    }
  }
  return printable;
}

bool IsUtf8(std::string_view bytes) {
  // utfcpp reads ASCII a byte at a time, which adds 5% to the server's instructions for a patch (callgrind).
  for (uint64_t word = 0; bytes.size() >= sizeof word; bytes.remove_prefix(sizeof word)) {
    std::memcpy(&word, bytes.data(), sizeof word);
    if ((word & 0x8080808080808080) != 0) break;
  }
  while (!bytes.empty() && static_cast<unsigned char>(bytes.front()) < 0x80) bytes.remove_prefix(1);
  return bytes.empty() || utf8::is_valid(bytes);
}

// Go replaces each bad byte, and utf8::replace_invalid each bad sequence.
std::string WellFormed(std::string_view text) {
  std::string result;
  for (size_t bad = 0; (bad = utf8::find_invalid(text)) != std::string_view::npos; text.remove_prefix(bad + 1)) {
    result.append(text, 0, bad).append("\uFFFD");
  }
  result += text;
  return result;
}

bool AppendUtf8(std::string& text, char32_t code_point) {
  if (code_point > 0x10ffff || (code_point >= 0xd800 && code_point <= 0xdfff)) return false;
  utf8::append(code_point, text);
  return true;
}

size_t CountCodePoints(std::string_view text) { return std::ranges::count_if(text, StartsCodePoint); }

size_t OffsetOfCodePoint(std::string_view text, size_t index) {
  for (size_t offset = 0; offset < text.size(); ++offset) {
    if (StartsCodePoint(text[offset]) && index-- == 0) return offset;
  }
  return text.size();
}

std::string EncodeBase64(std::string_view bytes) { return absl::Base64Escape(AbslView(bytes)); }

std::optional<std::string> DecodeBase64(std::string_view text) {
  // Unlike Go, Abseil also takes spaces, dots for padding, and no padding at all.
  const auto is_digit = [](char c) { return absl::ascii_isalnum(c) || c == '+' || c == '/' || c == '='; };
  const size_t digits = std::ranges::count_if(text, is_digit);
  const size_t breaks = std::ranges::count_if(text, [](char c) { return c == '\r' || c == '\n'; });
  std::string bytes;
  if (digits % 4 != 0 || digits + breaks != text.size() || !absl::Base64Unescape(AbslView(text), &bytes)) return {};
  return bytes;
}

std::string EncodeBase64Url(std::string_view bytes) { return absl::WebSafeBase64Escape(AbslView(bytes)); }

std::optional<std::string> DecodeBase64Url(std::string_view text) {
  std::string bytes;
  if (!absl::WebSafeBase64Unescape(AbslView(text), &bytes)) return {};
  return bytes;
}

std::string EncodeHex(std::string_view bytes) { return absl::BytesToHexString(AbslView(bytes)); }

uint64_t Fingerprint(std::string_view bytes) {
  uint64_t hash = 0xcbf29ce484222325;
  for (const char byte : bytes) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
  return hash;
}

}  // namespace skiff
