#include "net/stream.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>

#include "base/platform.h"
#include "base/text.h"
#include "net/address.h"
#include "net/socket.h"

namespace skiff::net {
namespace {

// For shortages that the system gives no notice of the end of.
constexpr auto kShortagePause = std::chrono::milliseconds(10);
constexpr auto kListenPatience = std::chrono::seconds(10);

void EnableSocketOption(const Socket& socket, int level, int option) {
  const int on = 1;
  setsockopt(socket.descriptor(), level, option, &on, sizeof on);
}

// Sockets accepted from a listener inherit its options.
Result<std::unique_ptr<Socket>> OpenSocket(const Address& address, const SocketSource& source, Deadline deadline) {
  const int descriptor =
      source ? SKIFF_TRY(source(deadline)) : platform::OpenNonblockingSocket(address.family(), SOCK_STREAM);
  if (descriptor < 0) return ConnectionError("cannot open a socket");
  auto socket = std::make_unique<Socket>(descriptor);
  if (address.family() != AF_UNIX) {
    EnableSocketOption(*socket, IPPROTO_TCP, TCP_NODELAY);
    EnableSocketOption(*socket, SOL_SOCKET, SO_KEEPALIVE);
  }
  return socket;
}

Result<std::unique_ptr<Socket>> ConnectTo(const Address& address, std::string_view name, Deadline deadline,
                                          const DialOptions& options) {
  std::unique_ptr<Socket> socket = SKIFF_TRY(OpenSocket(address, options.source, deadline));
  socket->Join(options.group);
  if (socket->shut_down()) return Fail(Reason::kServiceUnavailable, "the request was cancelled");
  int failure = 0;
  while (true) {
    failure = connect(socket->descriptor(), address.native(), address.size) == 0 ? 0 : errno;
    if (failure != EAGAIN || After({}) >= deadline) break;
    SleepUntil(After(kShortagePause));  // The queue of a Unix listener is full.
  }
  const std::string context = fmt::format("cannot connect to {}", Printable(name));
  if (failure == EINPROGRESS) {
    const Result<> waited = socket->Wait(Socket::Direction::kWrite, deadline);
    if (!waited.ok()) return Within(context, waited.error());
    socklen_t size = sizeof failure;
    getsockopt(socket->descriptor(), SOL_SOCKET, SO_ERROR, &failure, &size);
  }
  if (failure == 0) return socket;
  errno = failure;
  return ConnectionError(context);
}

Result<std::unique_ptr<Socket>> ListenAt(const Address& address, std::string_view name,
                                         const SocketSource& source = {}) {
  const std::string context = fmt::format("cannot listen on {}", Printable(name));
  std::unique_ptr<Socket> socket = SKIFF_TRY(OpenSocket(address, source, After(kListenPatience)));
  EnableSocketOption(*socket, SOL_SOCKET, SO_REUSEADDR);
  if (bind(socket->descriptor(), address.native(), address.size) != 0 || listen(socket->descriptor(), SOMAXCONN) != 0) {
    return ConnectionError(context);
  }
  return socket;
}

void CopyOneWay(Stream& from, Stream& to) {
  constexpr size_t kBufferBytes = 32 << 10;
  const auto buffer = std::make_unique_for_overwrite<char[]>(kBufferBytes);
  while (true) {
    const Result<size_t> count = from.Read({buffer.get(), kBufferBytes});
    if (count.ok() && *count == 0) return to.CloseWrite();
    if (!count.ok() || !to.Write({buffer.get(), *count}).ok()) break;
    if (*count == kBufferBytes) Yield();
  }
  from.Shutdown();
  to.Shutdown();
}

}  // namespace

Result<std::string> ReadExactly(Stream& stream, size_t count, Deadline deadline) {
  std::string bytes(count, '\0');
  for (size_t done = 0; done < count;) {
    const size_t got = SKIFF_TRY(stream.Read(std::span(bytes).subspan(done), deadline));
    if (got == 0) return Fail(Reason::kServiceUnavailable, "the connection was closed");
    done += got;
  }
  return bytes;
}

void Splice(Stream& a, Stream& b) {
  TaskGroup back;
  back.Spawn(*Loop::Current(), [&] { CopyOneWay(b, a); });
  CopyOneWay(a, b);
}

Result<std::unique_ptr<Socket>> ConnectTcpSocket(const std::string& host, int port, Deadline deadline,
                                                 const DialOptions& options) {
  const std::vector<Address> addresses = SKIFF_TRY(Resolve(host, port, deadline));
  const std::string name = HostAndPort(host, port);
  Result<std::unique_ptr<Socket>> first = ConnectTo(addresses.front(), name, deadline, options);
  for (size_t i = 1; i < addresses.size() && !first.ok(); ++i) {
    if (auto other = ConnectTo(addresses[i], name, deadline, options); other.ok()) return other;
  }
  return first;
}

Result<std::unique_ptr<Socket>> ConnectUnixSocket(const std::string& path, Deadline deadline,
                                                  const DialOptions& options) {
  return ConnectTo(SKIFF_TRY(UnixAddress(path)), path, deadline, options);
}

Result<std::unique_ptr<Stream>> ConnectTcp(const std::string& host, int port, Deadline deadline,
                                           const DialOptions& options) {
  return SKIFF_TRY(ConnectTcpSocket(host, port, deadline, options));
}

Result<std::unique_ptr<Stream>> ConnectUnix(const std::string& path, Deadline deadline, const DialOptions& options) {
  return SKIFF_TRY(ConnectUnixSocket(path, deadline, options));
}

Result<std::unique_ptr<Listener>> Listener::OnTcp(const std::string& address, int port, const SocketSource& source) {
  const Address wanted = SKIFF_TRY(Resolve(address, port, After(kListenPatience))).front();
  std::unique_ptr<Socket> socket = SKIFF_TRY(ListenAt(wanted, HostAndPort(address, port), source));
  sockaddr_in6 bound{};  // The port is at the same place in both families.
  socklen_t size = sizeof bound;
  getsockname(socket->descriptor(), reinterpret_cast<sockaddr*>(&bound), &size);
  return std::unique_ptr<Listener>(new Listener(std::move(socket), ntohs(bound.sin6_port)));
}

Result<std::unique_ptr<Listener>> Listener::OnUnix(const std::string& path) {
  std::unique_ptr<Socket> socket = SKIFF_TRY(ListenAt(SKIFF_TRY(UnixAddress(path)), path));
  return std::unique_ptr<Listener>(new Listener(std::move(socket), 0));
}

Listener::Listener(std::unique_ptr<Socket> socket, int port) : socket_(std::move(socket)), port_(port) {}

Listener::~Listener() = default;

std::unique_ptr<Stream> Listener::Accept() { return AcceptSocket(); }

std::unique_ptr<Socket> Listener::AcceptSocket() {
  const int accepted = AcceptDescriptor();
  return accepted < 0 ? nullptr : std::make_unique<Socket>(accepted);
}

int Listener::AcceptDescriptor() {
  while (!socket_->shut_down()) {
    const int accepted = platform::AcceptNonblockingSocket(socket_->descriptor());
    if (accepted >= 0) return accepted;
    if (errno == ECONNABORTED || socket_->shut_down()) continue;
    if (errno != EAGAIN || !socket_->Wait(Socket::Direction::kRead, kNever).ok()) SleepUntil(After(kShortagePause));
  }
  return -1;
}

void Listener::Shutdown() { socket_->Shutdown(); }

size_t RaiseOpenFileLimit() {
  // Commands that this process starts inherit the limit, and some take time in proportion to it.
  constexpr rlim_t kPlenty = 1 << 16;
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  const rlimit raised{std::max(limit.rlim_cur, std::min(limit.rlim_max, kPlenty)), limit.rlim_max};
  return setrlimit(RLIMIT_NOFILE, &raised) == 0 ? raised.rlim_cur : limit.rlim_cur;
}

}  // namespace skiff::net
