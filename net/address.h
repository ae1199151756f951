#pragma once

#include <sys/socket.h>

#include <string>
#include <string_view>
#include <vector>

#include "base/fiber.h"
#include "base/result.h"

namespace skiff::net {

struct Address {
  sockaddr_storage storage{};
  socklen_t size = 0;

  int family() const { return storage.ss_family; }
  const sockaddr* native() const { return reinterpret_cast<const sockaddr*>(&storage); }
};

// At least one address. A name is looked up on a thread of its own, so that no loop is held up.
Result<std::vector<Address>> Resolve(const std::string& host, int port, Deadline deadline);
Result<Address> UnixAddress(const std::string& path);

// The 4 or 16 bytes of an IP address. Empty for any other text.
std::string PackIpAddress(const std::string& text);

// "host:port", with brackets around an IPv6 address.
std::string HostAndPort(std::string_view host, int port);

}  // namespace skiff::net
