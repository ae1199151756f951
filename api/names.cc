#include "api/names.h"

#include <algorithm>

namespace skiff::api {
namespace {

constexpr size_t kMaxLabelLength = 63;
constexpr size_t kMaxSubdomainLength = 253;
constexpr std::string_view kLabelTooLong = "must be no more than 63 characters";
constexpr std::string_view kSubdomainTooLong = "must be no more than 253 characters";

constexpr auto kNameLetter = [](char c) { return c >= 'a' && c <= 'z'; };
constexpr auto kDnsEnd = [](char c) { return kNameLetter(c) || (c >= '0' && c <= '9'); };
constexpr auto kDnsInner = [](char c) { return kDnsEnd(c) || c == '-'; };
constexpr auto kLabelEnd = [](char c) { return kDnsEnd(c) || (c >= 'A' && c <= 'Z'); };
constexpr auto kLabelInner = [](char c) { return kLabelEnd(c) || c == '-' || c == '_' || c == '.'; };

bool SpelledWith(std::string_view text, auto end, auto inner) {
  return !text.empty() && end(text.front()) && end(text.back()) && std::all_of(text.begin(), text.end(), inner);
}

}  // namespace

std::string_view CheckDnsLabel(std::string_view text) {
  if (text.size() > kMaxLabelLength) return kLabelTooLong;
  if (SpelledWith(text, kDnsEnd, kDnsInner)) return {};
  return "a lowercase RFC 1123 label must consist of a-z, 0-9 and '-', with no '-' at either end";
}

std::string_view CheckDns1035Label(std::string_view text) {
  if (text.size() > kMaxLabelLength) return kLabelTooLong;
  if (SpelledWith(text, kDnsEnd, kDnsInner) && kNameLetter(text.front())) return {};
  return "a DNS-1035 label must consist of a-z, 0-9 and '-', start with a letter and not end with '-'";
}

std::string_view CheckDnsSubdomain(std::string_view text) {
  if (text.size() > kMaxSubdomainLength) return kSubdomainTooLong;
  for (size_t start = 0; start <= text.size();) {
    const size_t dot = std::min(text.find('.', start), text.size());
    if (!SpelledWith(text.substr(start, dot - start), kDnsEnd, kDnsInner)) {
      return "a lowercase RFC 1123 subdomain must consist of a-z, 0-9, '-' and '.', with a letter or digit at both "
             "ends of each part";
    }
    start = dot + 1;
  }
  return {};
}

std::string_view CheckQualifiedName(std::string_view text) {
  if (const size_t slash = text.find('/'); slash != std::string_view::npos) {
    if (!CheckDnsSubdomain(text.substr(0, slash)).empty()) return "prefix part must be a lowercase RFC 1123 subdomain";
    text.remove_prefix(slash + 1);
  }
  if (text.empty()) return "name part must be non-empty";
  if (text.size() > kMaxLabelLength) return "name part must be no more than 63 characters";
  if (SpelledWith(text, kLabelEnd, kLabelInner)) return {};
  return "name part must consist of alphanumeric characters, '-', '_' or '.', with a letter or digit at both ends";
}

std::string_view CheckLabelValue(std::string_view text) {
  if (text.size() > kMaxLabelLength) return kLabelTooLong;
  if (text.empty() || SpelledWith(text, kLabelEnd, kLabelInner)) return {};
  return "a valid label must be empty or consist of alphanumeric characters, '-', '_' or '.', with a letter or digit "
         "at both ends";
}

std::string_view CheckPathSegment(std::string_view text) {
  if (text == ".") return "may not be '.'";
  if (text == "..") return "may not be '..'";
  if (text.find('/') != std::string_view::npos) return "may not contain '/'";
  if (text.find('%') != std::string_view::npos) return "may not contain '%'";
  return {};
}

std::string_view CheckConfigKey(std::string_view text) {
  if (text.size() > kMaxSubdomainLength) return kSubdomainTooLong;
  if (!SpelledWith(text, kLabelInner, kLabelInner)) {
    return "a valid config key must consist of alphanumeric characters, '-', '_' or '.'";
  }
  return text == "." || text.starts_with("..") ? "must not be '.' or start with '..'" : "";
}

std::string_view CheckPortName(std::string_view text) {
  constexpr size_t kMaxLength = 15;
  if (text.size() > kMaxLength) return "must be no more than 15 characters";
  if (!SpelledWith(text, kDnsEnd, kDnsInner)) return "must consist of a-z, 0-9 and '-', with no '-' at either end";
  if (std::none_of(text.begin(), text.end(), kNameLetter)) return "must contain at least one letter (a-z)";
  return text.find("--") != std::string_view::npos ? "must not contain consecutive hyphens" : "";
}

}  // namespace skiff::api
