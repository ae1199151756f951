#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// Addresses and ranges as Kubernetes reads them: 010.0.0.1 and ::ffff:10.0.0.1 are both 10.0.0.1.
namespace skiff::api {

struct IpAddress {
  static std::optional<IpAddress> Parse(std::string_view text);

  // In canonical form.
  std::string Text() const;
  int bits() const { return ipv6 ? 128 : 32; }
  auto operator<=>(const IpAddress&) const = default;

  bool ipv6 = false;
  std::array<uint8_t, 16> bytes{};  // IPv4 takes the first four.
};

struct IpRange {
  static std::optional<IpRange> Parse(std::string_view cidr);

  // In canonical form, with the address as it was given.
  std::string Text() const;
  // The address, less the bits that lie beyond the prefix.
  IpAddress First() const;
  bool Contains(const IpAddress& other) const { return IpRange{other, prefix}.First() == First(); }

  IpAddress address;
  int prefix = 0;
};

// Of text that is no address, false.
bool IsIpv6(std::string_view address);

}  // namespace skiff::api
