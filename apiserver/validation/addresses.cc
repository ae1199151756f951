#include "apiserver/validation/addresses.h"

#include <arpa/inet.h>

#include <array>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "api/names.h"
#include "base/text.h"

namespace skiff::apiserver {
namespace {

bool ParseAddressInto(int family, std::string_view text, void* out) {
  return !Contains(text, '\0') && inet_pton(family, std::string(text).c_str(), out) == 1;
}

bool IsIpv6Address(std::string_view text) {
  in6_addr address{};
  return ParseAddressInto(AF_INET6, text, &address);
}

// The bits that a valid CIDR fixes, as digits. An address alone fixes them all.
std::string PrefixBitsOf(std::string_view cidr) {
  const auto [base, length] = Cut(cidr, '/');
  const bool ipv6 = Contains(base, ':');
  std::array<uint8_t, sizeof(in6_addr)> bytes{};
  ParseAddressInto(ipv6 ? AF_INET6 : AF_INET, base, bytes.data());
  return fmt::format("{:08b}", fmt::join(bytes, "")).substr(0, ParseInteger<size_t>(length).value_or(ipv6 ? 128 : 32));
}

bool LiesWithin(std::string_view inner, std::string_view outer) {
  return Contains(inner, ':') == Contains(outer, ':') && PrefixBitsOf(inner).starts_with(PrefixBitsOf(outer));
}

}  // namespace

std::optional<uint32_t> ParseIpv4(std::string_view text) {
  in_addr address{};
  if (!ParseAddressInto(AF_INET, text, &address)) return std::nullopt;
  return ntohl(address.s_addr);
}

std::string Ipv4Text(uint32_t address) {
  return fmt::format("{}.{}.{}.{}", address >> 24, address >> 16 & 0xff, address >> 8 & 0xff, address & 0xff);
}

std::optional<Ipv4Range> Ipv4Range::Parse(std::string_view cidr) {
  const auto [base, length] = Cut(cidr, '/');
  const std::optional<uint32_t> address = ParseIpv4(base);
  const std::optional<uint32_t> bits = ParseInteger<uint32_t>(length);
  if (!address || !bits || *bits > 32) return std::nullopt;
  const auto hosts = static_cast<uint32_t>(uint64_t{UINT32_MAX} >> *bits);
  return Ipv4Range{*address & ~hosts, *address | hosts};
}

std::string_view CheckIpAddress(std::string_view text) {
  return ParseIpv4(text) || IsIpv6Address(text) ? "" : "must be a valid IP address, such as 10.0.0.7 or fd00::7";
}

std::string_view CheckCidr(std::string_view text) {
  const auto [base, length] = Cut(text, '/');
  const bool valid =
      Ipv4Range::Parse(text) || (IsIpv6Address(base) && ParseInteger<uint8_t>(length).value_or(255) <= 128);
  return valid ? "" : "must be a valid CIDR value, such as 10.0.0.0/24 or fd00::/64";
}

std::string_view CheckEndpointAddress(std::string_view text) {
  constexpr std::string_view kUnusable = "may not be unspecified, nor in a link-local range";
  // A Service may have thousands of these.
  if (const std::optional<uint32_t> address = ParseIpv4(text))
    return *address == 0 || *address >> 16 == 0xa9fe || *address >> 8 == 0xe00000 ? kUnusable : "";
  if (!IsIpv6Address(text)) return CheckIpAddress(text);
  return LiesWithin(text, "::") || LiesWithin(text, "fe80::/10") || LiesWithin(text, "ff02::/16") ? kUnusable : "";
}

std::string_view CheckExternalAddress(std::string_view text) {
  if (const std::string_view why = CheckEndpointAddress(text); !why.empty()) return why;
  return LiesWithin(text, "127.0.0.0/8") || LiesWithin(text, "::1") ? "may not be in the loopback range" : "";
}

std::string_view CheckHostName(std::string_view text) {
  return CheckIpAddress(text).empty() ? "must be a DNS name, not an IP address" : api::CheckDnsSubdomain(text);
}

bool IsStrictSubnet(std::string_view inner, std::string_view outer) {
  return LiesWithin(inner, outer) && !LiesWithin(outer, inner);
}

}  // namespace skiff::apiserver
