#pragma once

#include <atomic>
#include <functional>
#include <memory>

#include "net/stream.h"

namespace skiff::net {

// A non-blocking socket. It waits through the calling fiber's loop, or by poll() on an ordinary thread, and belongs
// to no loop between waits unless it is pinned.
class Socket final : public Stream {
 public:
  enum class Direction { kRead, kWrite };

  // Takes over the descriptor.
  explicit Socket(int descriptor);
  ~Socket() override;

  Result<size_t> Read(std::span<char> into, Deadline deadline) override;
  Result<> Write(std::string_view bytes, Deadline deadline) override;
  void CloseWrite() override;
  void Shutdown() override;

  int descriptor() const { return descriptor_; }
  bool shut_down() const { return shut_down_; }

  // Like recv() and send(): -1 and errno on failure, EAGAIN included. No SIGPIPE is raised.
  ptrdiff_t TryRead(std::span<char> into);
  ptrdiff_t TryWrite(std::string_view bytes) const;
  // The same, where the caller is about to write more: the system may hold the bytes back to send them with those.
  ptrdiff_t TryWritePart(std::string_view bytes) const;
  // Until another try is worthwhile. Unless the socket is pinned, cancelling the caller's work shuts it down.
  Result<> Wait(Direction direction, Deadline deadline);

  // For the rest of the socket's life. Null does nothing.
  void Join(std::shared_ptr<SocketGroup> group);

  // Has reads see an end as soon as they have caught up. Thread-safe.
  void CloseRead() const;

  // Keeps the socket registered with the calling fiber's loop, which makes reads there cheaper. The loop must
  // outlive the socket.
  void Pin();
  // While set, waits to read on that loop end at once with kTimeout. Call it from that loop.
  void InterruptReads(bool interrupt);
  // A wait to read on that loop which needs no fiber: calls `then` there, once, when a read is worthwhile or reads are
  // interrupted. It must not wait.
  void WhenReadable(std::function<void()> then);

 private:
  class Registration;

  const int descriptor_;
  std::unique_ptr<Registration> pinned_;
  std::shared_ptr<SocketGroup> group_;
  bool drained_ = false;  // A try would fail, so it can be skipped.
  std::atomic<bool> shut_down_ = false;
};

Result<std::unique_ptr<Socket>> ConnectTcpSocket(const std::string& host, int port, Deadline deadline,
                                                 const DialOptions& options);
Result<std::unique_ptr<Socket>> ConnectUnixSocket(const std::string& path, Deadline deadline,
                                                  const DialOptions& options);

// kServiceUnavailable: "what: <the text of errno>".
Error ConnectionError(std::string_view what);

}  // namespace skiff::net
