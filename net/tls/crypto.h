#pragma once

#include <string>
#include <string_view>

namespace skiff::net {

// 256 bits from the system's generator, as 64 hexadecimal digits.
std::string SecretToken();

// Takes a time that depends only on the lengths.
bool EqualInConstantTime(std::string_view a, std::string_view b);

// Digests are raw bytes.
std::string Sha256(std::string_view bytes);
std::string HmacSha256(std::string_view key, std::string_view bytes);
// Broken as a digest. The WebSocket handshake prescribes it.
std::string Sha1(std::string_view bytes);

}  // namespace skiff::net
