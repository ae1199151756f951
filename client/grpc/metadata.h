#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/error.h"
#include "client/request.h"

// What travels beside a call's messages: its metadata and its status.
namespace skiff::rpc {

using Metadata = std::vector<std::pair<std::string, std::string>>;

// The largest request, as over HTTP, and room for the fields around it.
inline constexpr int kMaxRequestBytes = (3 << 20) + (64 << 10);

// Most gRPC libraries drop a reply with over 8 KiB of trailers, so long errors and warnings are cut short, except
// for a client that sends this key and takes kLongTrailerBytes.
inline constexpr std::string_view kLongTrailersKey = "skiff-long-trailers";
inline constexpr size_t kShortTrailerBytes = 8 << 10;
inline constexpr size_t kLongTrailerBytes = 1 << 20;

// Metadata is ASCII, so all else in a value, and any character of `also`, is written as %XX.
std::string EscapeValue(std::string_view text, std::string_view also = "");
std::string UnescapeValue(std::string_view value);

void AddImpersonation(const client::Identity& identity, Metadata& metadata);
client::Identity ImpersonationIn(const Metadata& metadata);

struct Status {
  int code = 0;
  std::string message;
  std::string details;  // A google.rpc.Status that holds a skiff.meta.v1.Status.
};

// Takes up at most three quarters of `trailer_bytes` on the wire, which leaves room for warnings.
Status ToStatus(Error error, size_t trailer_bytes);
// Nothing unless a skiff wrote these details.
std::optional<Error> ErrorInDetails(std::string_view details);

}  // namespace skiff::rpc
