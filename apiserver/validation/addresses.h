#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// IP addresses as objects spell them.
namespace skiff::apiserver {

std::optional<uint32_t> ParseIpv4(std::string_view text);
std::string Ipv4Text(uint32_t address);

struct Ipv4Range {
  static std::optional<Ipv4Range> Parse(std::string_view cidr);

  uint32_t first = 0;
  uint32_t last = 0;
};

// In the manner of api/names.h, for either family.
std::string_view CheckIpAddress(std::string_view text);
std::string_view CheckCanonicalAddress(std::string_view text);
std::string_view CheckCidr(std::string_view text);
// An address that traffic can be sent to: not unspecified, and not link-local.
std::string_view CheckEndpointAddress(std::string_view text);
// The same, and not a loopback address.
std::string_view CheckExternalAddress(std::string_view text);

// A DNS name, and not an address.
std::string_view CheckHostName(std::string_view text);

// Whether one CIDR lies within another of its family, and is smaller.
bool IsStrictSubnet(std::string_view inner, std::string_view outer);
// Whether one is an IPv4 address and the other an IPv6 one.
bool AreOfBothFamilies(std::string_view first, std::string_view second);

}  // namespace skiff::apiserver
