#include "containers/engine/pause.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <memory>
#include <optional>
#include <utility>

#include "base/text.h"
#include "net/address.h"
#include "net/socket.h"
#include "net/socket_group.h"

namespace skiff::containers {
namespace {

constexpr size_t kTarBlock = 512;

std::string TarHeaderOfProgram(std::string_view name, size_t size) {
  std::string header(kTarBlock, '\0');
  const auto put = [&header](size_t offset, std::string_view text) { text.copy(&header[offset], text.size()); };
  put(0, name);
  put(100, "0000755");
  put(124, fmt::format("{:011o}", size));
  put(148, "        0");  // The checksum counts its own field as spaces. The 0 is the type: a regular file.
  unsigned checksum = 0;
  for (const unsigned char byte : header) checksum += byte;
  put(148, fmt::format("{:06o}{}", checksum, '\0'));
  return header;
}

// By way of a descriptor, because the folder's path may be too long for a socket address.
Result<std::unique_ptr<net::Socket>> ConnectToSandbox(const std::filesystem::path& folder, std::string_view name,
                                                      Deadline deadline) {
  const int opened = open(folder.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC);
  if (opened < 0) return net::ConnectionError("the pod's network is not there");
  auto socket = net::ConnectUnixSocket(fmt::format("/proc/self/fd/{}/{}", opened, name), deadline, {});
  close(opened);
  if (!socket.ok()) return Fail(Reason::kServiceUnavailable, "the pod's network is not there");
  return socket;
}

Result<int> ReceiveDescriptor(net::Socket& socket, Deadline deadline) {
  char byte = 0;
  iovec content{&byte, 1};
  alignas(cmsghdr) char control[CMSG_SPACE(sizeof(int))] = {};
  msghdr message{.msg_iov = &content, .msg_iovlen = 1, .msg_control = control, .msg_controllen = sizeof control};
  while (recvmsg(socket.descriptor(), &message, MSG_CMSG_CLOEXEC) < 0) {
    if (errno != EAGAIN) return net::ConnectionError("cannot get a socket from the pod");
    SKIFF_TRY(socket.Wait(net::Socket::Direction::kRead, deadline));
  }
  const cmsghdr* rights = CMSG_FIRSTHDR(&message);
  if (rights == nullptr || rights->cmsg_type != SCM_RIGHTS || rights->cmsg_len < CMSG_LEN(sizeof(int))) {
    return Fail(Reason::kServiceUnavailable, "the pod gave no socket");
  }
  int descriptor = -1;
  std::memcpy(&descriptor, CMSG_DATA(rights), sizeof descriptor);
  return descriptor;
}

net::SocketSource SocketsHandedOutAt(std::filesystem::path folder, const char* name) {
  return [folder = std::move(folder), name](Deadline deadline) -> Result<int> {
    const std::unique_ptr<net::Socket> sandbox = SKIFF_TRY(ConnectToSandbox(folder, name, deadline));
    return ReceiveDescriptor(*sandbox, deadline);
  };
}

}  // namespace

const std::string& PauseImage() {
  static const std::string kImage = fmt::format("localhost/skiff-anchor:{:016x}", Fingerprint(PauseProgram()));
  return kImage;
}

std::string PauseArchive() {
  std::string archive = TarHeaderOfProgram("anchor", PauseProgram().size());
  archive += PauseProgram();
  archive.resize((archive.size() / kTarBlock + 3) * kTarBlock);  // Two empty blocks end an archive.
  return archive;
}

Result<std::vector<std::string>> PauseCommand(SandboxRole role, std::string_view service_range) {
  const auto [first, prefix] = Cut(service_range, '/');
  const std::string packed = net::PackIpAddress(std::string(first));
  const int bits = ParseInteger<int>(prefix).value_or(0);
  if (packed.size() != 4 || bits < 1 || bits > 30) {
    return Fail(Reason::kBadRequest, "containers need an IPv4 range for Services, not \"{}\"",
                Printable(service_range));
  }
  if (role == SandboxRole::kOnHostNetwork) return std::vector<std::string>{"/anchor"};
  const uint32_t mask = ~uint32_t{0} << (32 - bits);
  uint32_t address = 0;
  for (const unsigned char byte : packed) address = address << 8 | byte;
  const bool gateway = role == SandboxRole::kGateway;
  return std::vector<std::string>{"/anchor", gateway ? "own" : "route",
                                  std::to_string((address & mask) + (gateway ? 1 : 0)), std::to_string(mask)};
}

net::SocketSource SocketsOfSandbox(std::filesystem::path folder) {
  return SocketsHandedOutAt(std::move(folder), "socket");
}

net::SocketSource UdpSocketsOfSandbox(std::filesystem::path folder) {
  return SocketsHandedOutAt(std::move(folder), "udp");
}

Result<> AwaitSandbox(const std::filesystem::path& folder, const net::SocketGroup& cancellation) {
  const Deadline deadline = After(std::chrono::seconds(20));
  for (auto pause = std::chrono::milliseconds(1); After({}) < deadline && !cancellation.shut_down();) {
    if (const Result<int> descriptor = SocketsOfSandbox(folder)(deadline); descriptor.ok()) {
      close(*descriptor);
      return {};
    }
    SleepUntil(After(pause));
    pause = std::min(pause * 2, std::chrono::milliseconds(100));
  }
  return Fail(Reason::kInternalError,
              "the network container does not answer in {}: the engine must run on this machine's kernel, and grant "
              "NET_ADMIN",
              folder.string());
}

}  // namespace skiff::containers
