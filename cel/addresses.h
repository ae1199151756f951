#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace skiff::cel {

// An IP address, or a range of them.
struct Address {
  std::array<uint8_t, 16> bytes{};  // IPv4 uses the first four.
  int width = 32;                   // In bits.
  int prefix = 32;                  // The width, for a single address.

  static std::optional<Address> ParseIp(std::string_view text);
  static std::optional<Address> ParseCidr(std::string_view text);

  // Canonical, without the prefix.
  std::string Text() const;
  Address Masked() const;
  bool Covers(const Address& other) const;
};

struct Url {
  std::string scheme;
  std::string host;  // With any port, and any brackets.
  std::string path;  // As it was written.
  std::string query;

  // An absolute URL or an absolute path, as Go reads the target of a request.
  static std::optional<Url> Parse(std::string_view text);

  std::string_view Hostname() const;
  std::string_view Port() const;
};

// With each %XX replaced by its byte. Nothing if one is malformed.
std::optional<std::string> PercentDecoded(std::string_view text);
// Whether it has only letters, digits, and these others.
bool IsAlphanumericBut(std::string_view text, std::string_view others);

}  // namespace skiff::cel
