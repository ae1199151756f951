#include "cel/addresses.h"

#include <arpa/inet.h>
#include <re2/re2.h>

#include "base/text.h"

namespace skiff::cel {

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
  return inet_ntop(width == 32 ? AF_INET : AF_INET6, bytes.data(), text, sizeof text);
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
  static const LazyRE2 kUrl = {
      R"((?:([A-Za-z][-+.A-Za-z0-9]*):(?://(?:[^/?#\s]*@)?((?:\[[0-9A-Za-z:.%]+\]|[^/?#:@\s\[\]\\^`{|}]*)(?::\d*)?))?)?)"
      R"(((?:[^?#%[:cntrl:]]|%[[:xdigit:]]{2})*)(?:\?([^#[:cntrl:]]*))?(?:#[^[:cntrl:]]*)?)"};
  Url url;
  if (!RE2::FullMatch(text, *kUrl, &url.scheme, &url.host, &url.path, &url.query)) return std::nullopt;
  if (!url.path.starts_with('/')) {
    const bool has_authority = text.substr(url.scheme.size()).starts_with("://");
    if (url.scheme.empty() || (has_authority && !url.path.empty())) return std::nullopt;
    url.path.clear();  // As in "mailto:someone".
  }
  url.scheme = Lower(url.scheme);
  return url;
}

std::string_view Url::Hostname() const {
  return host.starts_with('[') ? Cut(std::string_view(host).substr(1), ']').first : Cut(host, ':').first;
}

std::string_view Url::Port() const { return Cut(host.starts_with('[') ? Cut(host, ']').second : host, ':').second; }

}  // namespace skiff::cel
