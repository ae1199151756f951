#include "net/address.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <sys/un.h>

#include <cstring>
#include <memory>
#include <thread>

#include "base/text.h"

namespace skiff::net {
namespace {

struct NameLookup {
  Signal done;
  int failure = 0;
  std::vector<Address> found;

  void Run(const std::string& host, int port, int flags) {
    const addrinfo hints{.ai_flags = flags | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    addrinfo* first = nullptr;
    failure = getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &first);
    if (failure != 0) return;
    for (const addrinfo* entry = first; entry != nullptr; entry = entry->ai_next) {
      Address& address = found.emplace_back();
      address.size = entry->ai_addrlen;
      std::memcpy(&address.storage, entry->ai_addr, address.size);
    }
    freeaddrinfo(first);
  }
};

}  // namespace

Result<std::vector<Address>> Resolve(const std::string& host, int port, Deadline deadline) {
  if (port < 0 || port > 65535) return Fail(Reason::kBadRequest, "port {} is not between 0 and 65535", port);
  const auto lookup = std::make_shared<NameLookup>();
  if (host == "localhost") {
    lookup->Run("127.0.0.1", port, AI_NUMERICHOST);
    lookup->Run("::1", port, AI_NUMERICHOST);
  } else if (!PackIpAddress(host).empty()) {
    lookup->Run(host, port, AI_NUMERICHOST);
  } else {
    // A lookup cannot be cancelled, so one that is late is left to finish alone.
    std::thread([lookup, host, port] {
      lookup->Run(host, port, 0);
      lookup->done.Notify();
    }).detach();
    if (!lookup->done.Wait(deadline)) return Fail(Reason::kTimeout, "timed out looking up {}", Printable(host));
  }
  if (!lookup->found.empty()) return std::move(lookup->found);
  return Fail(Reason::kServiceUnavailable, "cannot look up {}: {}", Printable(host), gai_strerror(lookup->failure));
}

Result<Address> UnixAddress(const std::string& path) {
  sockaddr_un native{.sun_family = AF_UNIX};
  if (path.size() >= sizeof native.sun_path) {
    return Fail(Reason::kBadRequest, "the socket path {} is longer than {} bytes", Printable(path),
                sizeof native.sun_path - 1);
  }
  path.copy(native.sun_path, path.size());
  Address address{.size = sizeof native};
  std::memcpy(&address.storage, &native, sizeof native);
  return address;
}

std::string PackIpAddress(const std::string& text) {
  char packed[16];
  if (inet_pton(AF_INET, text.c_str(), packed) == 1) return {packed, 4};
  if (inet_pton(AF_INET6, text.c_str(), packed) == 1) return {packed, 16};
  return {};
}

std::string HostAndPort(std::string_view host, int port) {
  if (host.find(':') != std::string_view::npos) return fmt::format("[{}]:{}", host, port);
  return fmt::format("{}:{}", host, port);
}

}  // namespace skiff::net
