#include "api/ip_address.h"

#include <arpa/inet.h>
#include <netinet/in.h>

#include <algorithm>

#include <fmt/format.h>

#include "base/text.h"

namespace skiff::api {
namespace {

std::optional<IpAddress> ParseDottedAddress(std::string_view text) {
  if (std::ranges::count(text, '.') != 3) return std::nullopt;
  IpAddress address;
  for (size_t i = 0; i < 4; ++i) {
    const auto [number, rest] = Cut(text, '.');
    const std::optional<uint8_t> byte = ParseInteger<uint8_t>(number);
    if (!byte) return std::nullopt;
    address.bytes[i] = *byte;
    text = rest;
  }
  return address;
}

}  // namespace

std::optional<IpAddress> IpAddress::Parse(std::string_view text) {
  if (!Contains(text, ':')) return ParseDottedAddress(text);
  IpAddress address{.ipv6 = true};
  if (Contains(text, '\0') || inet_pton(AF_INET6, std::string(text).c_str(), address.bytes.data()) != 1)
    return std::nullopt;
  constexpr std::array<uint8_t, 12> kMappedIpv4 = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff};
  if (!std::equal(kMappedIpv4.begin(), kMappedIpv4.end(), address.bytes.begin())) return address;
  return IpAddress{.bytes = {address.bytes[12], address.bytes[13], address.bytes[14], address.bytes[15]}};
}

std::string IpAddress::Text() const {
  std::array<char, INET6_ADDRSTRLEN> text{};
  return inet_ntop(ipv6 ? AF_INET6 : AF_INET, bytes.data(), text.data(), text.size());
}

std::optional<IpRange> IpRange::Parse(std::string_view cidr) {
  const auto [base, length] = Cut(cidr, '/');
  const std::optional<IpAddress> address = IpAddress::Parse(base);
  const std::optional<uint8_t> prefix = ParseInteger<uint8_t>(length);
  if (!address || !prefix) return std::nullopt;
  // The prefix of a mapped address counts the bits of the mapping too.
  const int unused = (skiff::Contains(base, ':') ? 128 : 32) - *prefix;
  if (unused < 0) return std::nullopt;
  return IpRange{*address, std::max(address->bits() - unused, 0)};
}

std::string IpRange::Text() const { return fmt::format("{}/{}", address.Text(), prefix); }

IpAddress IpRange::First() const {
  IpAddress first = address;
  int left = prefix;
  for (uint8_t& byte : first.bytes) {
    byte &= static_cast<uint8_t>(0xff00 >> std::clamp(left, 0, 8));
    left -= 8;
  }
  return first;
}

bool IsIpv6(std::string_view address) { return IpAddress::Parse(address).value_or(IpAddress()).ipv6; }

}  // namespace skiff::api
