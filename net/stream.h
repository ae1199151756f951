#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "base/fiber.h"
#include "base/result.h"

namespace skiff::net {

// Bytes in both directions. One reader and one writer may use a stream at once, from any fibers or threads.
// A missed deadline is kTimeout, after which reading may go on but writing may not. A broken connection is
// kServiceUnavailable.
class Stream {
 public:
  virtual ~Stream() = default;

  // Waits for at least one byte. Zero means that the peer has sent its last.
  virtual Result<size_t> Read(std::span<char> into, Deadline deadline = kNever) = 0;
  // Waits until the system has taken every byte.
  virtual Result<> Write(std::string_view bytes, Deadline deadline = kNever) = 0;
  // Tells the peer that nothing more will be written. Reading goes on.
  virtual void CloseWrite() = 0;
  // Ends both directions, and with them any wait. Thread-safe.
  virtual void Shutdown() = 0;
};

// The next `count` bytes. An end before them is an error.
Result<std::string> ReadExactly(Stream& stream, size_t count, Deadline deadline = kNever);

// Copies both ways until both have ended, or either fails. Call it on a fiber.
void Splice(Stream& a, Stream& b);

class SocketGroup;

// Gives the descriptor of a new non-blocking IPv4 TCP socket, which may belong to another network namespace.
using SocketSource = std::function<Result<int>(Deadline)>;

struct DialOptions {
  SocketSource source;                 // By default, this process makes the socket.
  std::shared_ptr<SocketGroup> group;  // For the socket to join, if any.
};

// `host` is an address or a name.
Result<std::unique_ptr<Stream>> ConnectTcp(const std::string& host, int port, Deadline deadline,
                                           const DialOptions& options = {});
Result<std::unique_ptr<Stream>> ConnectUnix(const std::string& path, Deadline deadline,
                                            const DialOptions& options = {});

class Socket;

// A listening socket.
class Listener {
 public:
  // Port 0 picks a free one. The error names a port that is in use.
  static Result<std::unique_ptr<Listener>> OnTcp(const std::string& address, int port, const SocketSource& source = {});
  static Result<std::unique_ptr<Listener>> OnUnix(const std::string& path);
  ~Listener();

  int port() const { return port_; }

  // Null once the listener has been shut down. One caller at a time.
  std::unique_ptr<Stream> Accept();
  std::unique_ptr<Socket> AcceptSocket();
  // The same as a non-blocking descriptor, which the caller owns; or -1.
  int AcceptDescriptor();
  // Thread-safe.
  void Shutdown();

 private:
  Listener(std::unique_ptr<Socket> socket, int port);

  const std::unique_ptr<Socket> socket_;
  const int port_;
};

// Raises this process's limit on open files as far as it may, and returns it.
size_t RaiseOpenFileLimit();

}  // namespace skiff::net
