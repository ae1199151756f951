#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// DNS messages, read and compressed by the C library's libresolv. Names are text, with no dot at the end.
namespace skiff::containers {

enum class DnsType : uint16_t {
  kA = 1,
  kNs = 2,
  kCname = 5,
  kSoa = 6,
  kPtr = 12,
  kMx = 15,
  kTxt = 16,
  kAaaa = 28,
  kSrv = 33,
  kOpt = 41,
  kAny = 255,
};

enum class DnsCode : uint8_t {
  kNoError = 0,
  kFormatError = 1,
  kServerFailure = 2,
  kNoSuchName = 3,
  kNotImplemented = 4,
  kRefused = 5,
  kBadVersion = 16,
};

inline constexpr int kDnsPort = 53;
inline constexpr uint16_t kInternetClass = 1;
// What a datagram may hold without EDNS, what it may with, and what TCP can frame.
inline constexpr size_t kPlainDnsBytes = 512;
inline constexpr size_t kExtendedDnsBytes = 4096;
inline constexpr size_t kMaxDnsBytes = 65535;

struct DnsRecord {
  std::string name;
  DnsType type = DnsType::kA;
  uint32_t ttl = 0;
  // On the wire, a record's data is these bytes and then, if there is one, the target's name.
  std::string data;
  std::string target;

  auto operator<=>(const DnsRecord&) const = default;
};

struct DnsQuestion {
  std::string name;
  DnsType type = DnsType::kA;
  uint16_t record_class = kInternetClass;
};

struct Edns {
  uint16_t udp_bytes = kExtendedDnsBytes;
  uint8_t version = 0;
};

struct DnsMessage {
  uint16_t id = 0;
  bool response = false;
  uint8_t opcode = 0;
  bool authoritative = false;
  bool truncated = false;
  bool recursion_desired = false;
  DnsCode code = DnsCode::kNoError;

  // Nothing unless there is exactly one, and all that follows the header is well formed.
  std::optional<DnsQuestion> question;
  std::optional<Edns> edns;
  std::vector<DnsRecord> answers;
  // These two are written, but not read.
  std::vector<DnsRecord> authority;
  std::vector<DnsRecord> additional;
};

// Nothing if there is not even a header.
std::optional<DnsMessage> ParseDnsMessage(std::string_view bytes);
// In at most `limit` bytes, which is 512 or more. If the answers do not fit, the message says that it is truncated.
std::string EncodeDnsMessage(const DnsMessage& message, size_t limit);

// As it is on the wire. Empty if it is no name: a label or the whole is too long.
std::string PackDnsName(const std::string& name);
std::string PackUint16(uint16_t number);
std::string PackUint32(uint32_t number);

}  // namespace skiff::containers
