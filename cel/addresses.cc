#include "cel/addresses.h"

#include <arpa/inet.h>
#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <cctype>
#include <charconv>

#include "base/re2_view.h"
#include "base/text.h"

namespace skiff::cel {
namespace {

// Where a final ":80" or ":" starts, or else the end.
size_t StartOfPort(std::string_view host) {
  const size_t last = host.find_last_not_of("0123456789");
  return last != std::string_view::npos && host[last] == ':' ? last : host.size();
}

std::optional<std::string> HostInAuthority(std::string_view authority) {
  static const LazyRE2 kHost = {R"((?:[-\w.~!$&'()*+,;=:\[\]<>"[:^ascii:]]|%25|%[89a-fA-F][[:xdigit:]])*)"};
  const size_t at = authority.rfind('@');
  const std::string_view user = authority.substr(0, at == std::string_view::npos ? 0 : at);
  const std::string_view host = authority.substr(at + 1);
  if (!IsAlphanumericBut(user, "-._:~!$&'()*+,;=%@") || !PercentDecoded(user) || !RE2::FullMatch(Re2View(host), *kHost))
    return {};
  const std::string_view name = host.substr(0, StartOfPort(host));
  if (name.starts_with('[')) {
    const std::optional<Address> ip = Address::ParseIp(Cut(name.substr(1, name.size() - 2), '%').first);
    if (!name.ends_with(']') || !ip || ip->width == 32) return {};
  } else if (name.size() == host.size() && Contains(name, ':')) {
    return {};
  }
  return PercentDecoded(host);
}

// In the target of a request, "#" is like any other character, and "//a" is a path.
std::optional<Url> SplitUrl(std::string_view text, bool as_target) {
  static const LazyRE2 kScheme = {"([A-Za-z][-+.A-Za-z0-9]*):"};
  Url url;
  re2::StringPiece unread = Re2View(as_target ? text : Cut(text, '#').first);
  if (RE2::Consume(&unread, *kScheme, &url.scheme)) url.scheme = Lower(url.scheme);
  auto [rest, query] = Cut({unread.data(), unread.size()}, '?');
  url.query = query;
  // As in "mailto:someone".
  if (!rest.starts_with('/') && text != "*") return url.scheme.empty() ? std::nullopt : std::optional(url);
  if (rest.starts_with("//") && (!url.scheme.empty() || (!as_target && !rest.starts_with("///")))) {
    const std::string_view authority = Cut(rest.substr(2), '/').first;
    std::optional<std::string> host = HostInAuthority(authority);
    if (!host) return std::nullopt;
    url.host = std::move(*host);
    rest.remove_prefix(2 + authority.size());
  }
  url.path = rest;
  return PercentDecoded(rest) ? std::optional(url) : std::nullopt;
}

}  // namespace

std::optional<std::string> PercentDecoded(std::string_view text) {
  std::string plain;
  for (size_t i = 0; i < text.size(); ++i) {
    auto byte = static_cast<uint8_t>(text[i]);
    if (byte == '%') {
      const char* digits = text.data() + i + 1;
      if (i + 2 >= text.size() || std::from_chars(digits, digits + 2, byte, 16).ptr != digits + 2) return std::nullopt;
      i += 2;
    }
    plain += static_cast<char>(byte);
  }
  return plain;
}

bool IsAlphanumericBut(std::string_view text, std::string_view others) {
  return std::ranges::all_of(
      text, [&](char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || Contains(others, c); });
}

std::optional<Address> Address::ParseIp(std::string_view text) {
  Address address;
  if (text.find(':') != std::string_view::npos) address.width = address.prefix = 128;
  if (text.size() >= INET6_ADDRSTRLEN || text.find('\0') != std::string_view::npos) return std::nullopt;
  const int family = address.width == 32 ? AF_INET : AF_INET6;
  if (inet_pton(family, std::string(text).c_str(), address.bytes.data()) != 1) return std::nullopt;
  return address;
}

std::optional<Address> Address::ParseCidr(std::string_view text) {
  const auto [ip, bits] = Cut(text, '/');
  std::optional<Address> range = ParseIp(ip);
  const std::optional<uint8_t> prefix = ParseInteger<uint8_t>(bits);
  if (!range || !prefix || *prefix > range->width || (bits.size() > 1 && bits[0] == '0')) return std::nullopt;
  range->prefix = *prefix;
  return range;
}

std::string Address::Text() const {
  char text[INET6_ADDRSTRLEN];
  const std::string_view shown = inet_ntop(width == 32 ? AF_INET : AF_INET6, bytes.data(), text, sizeof text);
  if (width == 32 || !Contains(shown, '.') || bytes[11] != 0) return std::string(shown);
  return fmt::format("::{:x}:{:x}", bytes[12] << 8 | bytes[13], bytes[14] << 8 | bytes[15]);  // Not "::1.2.3.4".
}

Address Address::Masked() const {
  Address masked = *this;
  for (int bit = prefix; bit < width; ++bit) masked.bytes[bit / 8] &= ~(0x80 >> bit % 8);
  return masked;
}

bool Address::Covers(const Address& other) const {
  const Address widened{other.bytes, other.width, prefix};
  return width == other.width && prefix <= other.prefix && Masked().bytes == widened.Masked().bytes;
}

std::optional<Url> Url::Parse(std::string_view text) {
  if (std::ranges::any_of(text, [](unsigned char c) { return c < ' ' || c == 0x7f; })) return std::nullopt;
  const std::optional<Url> target = SplitUrl(text, true);
  return target ? SplitUrl(text, false).value_or(*target) : target;
}

std::string_view Url::Hostname() const {
  const std::string_view name = std::string_view(host).substr(0, StartOfPort(host));
  return name.starts_with('[') && name.ends_with(']') ? name.substr(1, name.size() - 2) : name;
}

std::string_view Url::Port() const {
  return std::string_view(host).substr(std::min(StartOfPort(host) + 1, host.size()));
}

}  // namespace skiff::cel
