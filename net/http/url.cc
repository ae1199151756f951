#include "net/http/url.h"

#include <algorithm>
#include <cctype>
#include <charconv>

#include "base/text.h"

namespace skiff::net {
namespace {

std::string UnescapeParameter(std::string_view text) {
  std::string spaced(text);
  std::replace(spaced.begin(), spaced.end(), '+', ' ');
  return Unescape(spaced);
}

}  // namespace

Result<Url> ParseUrl(std::string_view text) {
  const auto refuse = [text](std::string_view why) {
    return Fail(Reason::kBadRequest, "the URL \"{}\" {}", Printable(text), why);
  };
  if (std::any_of(text.begin(), text.end(), [](unsigned char c) { return c <= ' ' || c == 0x7f; })) {
    return refuse("has a space or a control character");
  }
  auto [scheme, rest] = Cut(Cut(text, '#').first, ':');
  Url url{.scheme = Lower(scheme)};
  if ((url.scheme != "http" && url.scheme != "https") || !rest.starts_with("//")) {
    return refuse("does not start with http:// or https://");
  }
  rest.remove_prefix(2);
  std::string_view host = rest.substr(0, rest.find_first_of("/?"));
  url.target = rest.substr(host.size());
  if (url.target.starts_with('?')) url.target.insert(0, "/");
  if (host.find('@') != std::string_view::npos) return Fail(Reason::kBadRequest, "a URL may not hold credentials");

  url.port = url.scheme == "https" ? 443 : 80;
  if (const size_t colon = host.rfind(':'); colon != std::string_view::npos && !host.ends_with(']')) {
    url.port = ParseInteger<uint16_t>(host.substr(colon + 1)).value_or(0);
    if (url.port == 0) return refuse("has a port that is not between 1 and 65535");
    host = host.substr(0, colon);
  }
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  if (bracketed) host = host.substr(1, host.size() - 2);
  if (host.empty() || host.find_first_of(bracketed ? "[]" : "[]:") != std::string_view::npos) {
    return refuse("has no valid host");
  }
  url.host = host;
  return url;
}

std::string Escape(std::string_view text) {
  std::string escaped;
  for (const unsigned char c : text) {
    if (std::isalnum(c) || c == '-' || c == '.' || c == '_' || c == '~') {
      escaped += static_cast<char>(c);
    } else {
      escaped += fmt::format("%{:02X}", c);
    }
  }
  return escaped;
}

std::string Unescape(std::string_view text) {
  std::string plain;
  for (size_t percent = text.find('%'); percent != std::string_view::npos; percent = text.find('%')) {
    plain += text.substr(0, percent);
    text.remove_prefix(percent + 1);
    unsigned char byte = 0;
    const bool valid =
        text.size() >= 2 && std::from_chars(text.data(), text.data() + 2, byte, 16).ptr == text.data() + 2;
    plain += valid ? static_cast<char>(byte) : '%';
    if (valid) text.remove_prefix(2);
  }
  plain += text;
  return plain;
}

Fields ParseQuery(std::string_view query) {
  Fields fields;
  for (const std::string_view pair : Split(query, '&')) {
    if (pair.empty()) continue;
    const auto [name, value] = Cut(pair, '=');
    fields.emplace_back(UnescapeParameter(name), UnescapeParameter(value));
  }
  return fields;
}

std::string Target(std::string_view path, const Fields& query) {
  std::string target(path);
  char separator = '?';
  for (const auto& [name, value] : query) {
    target += fmt::format("{}{}={}", std::exchange(separator, '&'), Escape(name), Escape(value));
  }
  return target;
}

}  // namespace skiff::net
