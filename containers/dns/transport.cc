#include "containers/dns/transport.h"

#include "containers/dns/message.h"

namespace skiff::containers {

Result<std::string> ReadDnsFrame(net::Stream& stream, Deadline deadline) {
  const std::string size = SKIFF_TRY(net::ReadExactly(stream, 2, deadline));
  return net::ReadExactly(stream, static_cast<uint8_t>(size[0]) << 8 | static_cast<uint8_t>(size[1]), deadline);
}

Result<> WriteDnsFrame(net::Stream& stream, std::string_view message, Deadline deadline) {
  return stream.Write(PackUint16(message.size()).append(message), deadline);
}

}  // namespace skiff::containers
