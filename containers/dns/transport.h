#pragma once

#include <string>
#include <string_view>

#include "net/stream.h"

namespace skiff::containers {

enum class DnsTransport { kUdp, kTcp };

// Over TCP, each message follows its length.
Result<std::string> ReadDnsFrame(net::Stream& stream, Deadline deadline);
Result<> WriteDnsFrame(net::Stream& stream, std::string_view message, Deadline deadline);

}  // namespace skiff::containers
