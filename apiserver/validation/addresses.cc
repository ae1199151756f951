#include "apiserver/validation/addresses.h"

#include <fmt/format.h>

#include "api/ip_address.h"
#include "api/names.h"

namespace skiff::apiserver {
namespace {

uint32_t NumberOfIpv4(const api::IpAddress& address) {
  uint32_t number = 0;
  for (size_t i = 0; i < 4; ++i) number = number << 8 | address.bytes[i];
  return number;
}

bool IsLinkLocalOrUnspecified(const api::IpAddress& address) {
  const auto& bytes = address.bytes;
  if (bytes == api::IpAddress().bytes) return true;
  if (!address.ipv6) return NumberOfIpv4(address) >> 16 == 0xa9fe || NumberOfIpv4(address) >> 8 == 0xe00000;
  return (bytes[0] == 0xfe && (bytes[1] & 0xc0) == 0x80) || (bytes[0] == 0xff && (bytes[1] & 0x0f) == 0x02);
}

}  // namespace

std::optional<uint32_t> ParseIpv4(std::string_view text) {
  const std::optional<api::IpAddress> address = api::IpAddress::Parse(text);
  if (!address || address->ipv6) return std::nullopt;
  return NumberOfIpv4(*address);
}

std::string Ipv4Text(uint32_t address) {
  return fmt::format("{}.{}.{}.{}", address >> 24, address >> 16 & 0xff, address >> 8 & 0xff, address & 0xff);
}

std::optional<Ipv4Range> Ipv4Range::Parse(std::string_view cidr) {
  const std::optional<api::IpRange> range = api::IpRange::Parse(cidr);
  if (!range || range->address.ipv6) return std::nullopt;
  const uint32_t first = NumberOfIpv4(range->First());
  return Ipv4Range{first, first | static_cast<uint32_t>(uint64_t{UINT32_MAX} >> range->prefix)};
}

std::string_view CheckIpAddress(std::string_view text) {
  return api::IpAddress::Parse(text) ? "" : "must be a valid IP address, such as 10.0.0.7 or fd00::7";
}

std::string_view CheckCanonicalAddress(std::string_view text) {
  const std::optional<api::IpAddress> address = api::IpAddress::Parse(text);
  return address && address->Text() == text ? "" : "must be an IP address in canonical form, such as fd00::7";
}

std::string_view CheckCidr(std::string_view text) {
  return api::IpRange::Parse(text) ? "" : "must be a valid CIDR value, such as 10.0.0.0/24 or fd00::/64";
}

std::string_view CheckEndpointAddress(std::string_view text) {
  const std::optional<api::IpAddress> address = api::IpAddress::Parse(text);
  if (!address) return CheckIpAddress(text);
  return IsLinkLocalOrUnspecified(*address) ? "may not be unspecified, nor in a link-local range" : "";
}

std::string_view CheckExternalAddress(std::string_view text) {
  const std::optional<api::IpAddress> address = api::IpAddress::Parse(text);
  const bool loopback = address && (address->ipv6 ? address->Text() == "::1" : address->bytes[0] == 127);
  return loopback ? "may not be in the loopback range" : CheckEndpointAddress(text);
}

std::string_view CheckHostName(std::string_view text) {
  return CheckIpAddress(text).empty() ? "must be a DNS name, not an IP address" : api::CheckDnsSubdomain(text);
}

bool IsStrictSubnet(std::string_view inner, std::string_view outer) {
  const std::optional<api::IpRange> part = api::IpRange::Parse(inner);
  const std::optional<api::IpRange> whole = api::IpRange::Parse(outer);
  return part && whole && whole->Contains(part->address) && part->prefix > whole->prefix;
}

bool AreOfBothFamilies(std::string_view first, std::string_view second) {
  const std::optional<api::IpAddress> one = api::IpAddress::Parse(first);
  const std::optional<api::IpAddress> other = api::IpAddress::Parse(second);
  return one && other && one->ipv6 != other->ipv6;
}

}  // namespace skiff::apiserver
