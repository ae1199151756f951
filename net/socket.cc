#include "net/socket.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <cerrno>
#include <optional>
#include <utility>

#include "base/cancellation.h"
#include "net/socket_group.h"

namespace skiff::net {
namespace {

Error SocketTimeout() { return Fail(Reason::kTimeout, "timed out"); }

Result<> PollUntil(int descriptor, Socket::Direction direction, Deadline deadline) {
  using std::chrono::milliseconds;
  pollfd watched{descriptor, direction == Socket::Direction::kRead ? short{POLLIN} : short{POLLOUT}, 0};
  while (true) {
    const auto left = std::clamp<Deadline::duration>(deadline - After({}), {}, std::chrono::hours(1));
    const int ready = poll(&watched, 1, static_cast<int>(std::chrono::ceil<milliseconds>(left).count()));
    if (ready > 0) return {};
    if (ready < 0 && errno != EINTR) return ConnectionError("poll");
    if (After({}) >= deadline) return SocketTimeout();
  }
}

}  // namespace

// A descriptor's place in one loop's reactor, for one waiter at a time.
class Socket::Registration {
 public:
  Registration(Loop& loop, int descriptor) : loop(loop), watched_(loop.context()) {
    watched_.assign(descriptor, failure_);
  }
  ~Registration() { watched_.release(); }

  Result<> Wait(Direction direction, Deadline deadline) {
    using Base = boost::asio::posix::descriptor_base;
    if (failure_) return Fail(Reason::kServiceUnavailable, "cannot wait for a socket: {}", failure_.message());
    if (interrupted_) return SocketTimeout();
    bool cancelled = false;
    watched_.async_wait(direction == Direction::kRead ? Base::wait_read : Base::wait_write,
                        [this, &cancelled](boost::system::error_code outcome) {
                          cancelled = outcome == boost::asio::error::operation_aborted;
                          completed_.Notify();
                        });
    if (!completed_.Wait(deadline)) {
      Cancel();
      completed_.Wait();
    }
    if (cancelled) return SocketTimeout();
    return {};
  }

  void WhenReadable(std::function<void()> then) {
    watched_.async_wait(boost::asio::posix::descriptor_base::wait_read,
                        [then = std::move(then)](boost::system::error_code /*outcome*/) { then(); });
  }

  void Interrupt(bool interrupt) {
    interrupted_ = interrupt;
    if (interrupt) Cancel();
  }

  Loop& loop;

 private:
  void Cancel() {
    boost::system::error_code ignored;
    watched_.cancel(ignored);
  }

  boost::asio::posix::stream_descriptor watched_;
  boost::system::error_code failure_;
  Signal completed_;
  bool interrupted_ = false;
};

Error ConnectionError(std::string_view what) {
  Error error = SystemError(what);
  error.reason = Reason::kServiceUnavailable;
  return error;
}

Socket::Socket(int descriptor) : descriptor_(descriptor) {}

Socket::~Socket() {
  if (group_) group_->Remove(*this);
  pinned_.reset();
  close(descriptor_);
}

Result<size_t> Socket::Read(std::span<char> into, Deadline deadline) {
  while (true) {
    const ptrdiff_t count = TryRead(into);
    if (count >= 0) return static_cast<size_t>(count);
    if (errno != EAGAIN) return ConnectionError("read");
    SKIFF_TRY(Wait(Direction::kRead, deadline));
  }
}

Result<> Socket::Write(std::string_view bytes, Deadline deadline) {
  while (!bytes.empty()) {
    const ptrdiff_t count = TryWrite(bytes);
    if (count < 0 && errno != EAGAIN) return ConnectionError("write");
    if (count > 0) bytes.remove_prefix(count);
    if (!bytes.empty()) SKIFF_TRY(Wait(Direction::kWrite, deadline));
  }
  return {};
}

void Socket::CloseWrite() { shutdown(descriptor_, SHUT_WR); }

void Socket::CloseRead() const { shutdown(descriptor_, SHUT_RD); }

void Socket::Shutdown() {
  shut_down_ = true;
  shutdown(descriptor_, SHUT_RDWR);
}

ptrdiff_t Socket::TryRead(std::span<char> into) {
  if (shut_down_) return 0;
  if (drained_) {
    errno = EAGAIN;
    return -1;
  }
  const ptrdiff_t count = recv(descriptor_, into.data(), into.size(), 0);
  drained_ = pinned_ && count > 0 && static_cast<size_t>(count) < into.size();
  return count;
}

ptrdiff_t Socket::TryWrite(std::string_view bytes) const {
  return send(descriptor_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
}

ptrdiff_t Socket::TryWritePart(std::string_view bytes) const {
  return send(descriptor_, bytes.data(), bytes.size(), MSG_NOSIGNAL | MSG_MORE);
}

Result<> Socket::Wait(Direction direction, Deadline deadline) {
  Loop* loop = Loop::Current();
  if (direction == Direction::kRead) drained_ = false;
  std::optional<CancellationHook> hook;
  if (!pinned_ && CancellationScope::Current() != nullptr) hook.emplace([this] { Shutdown(); });
  if (loop == nullptr) return PollUntil(descriptor_, direction, deadline);
  if (direction == Direction::kRead) {
    if (pinned_ && &pinned_->loop == loop) return pinned_->Wait(direction, deadline);
    return Registration(*loop, descriptor_).Wait(direction, deadline);
  }
  // A reactor holds each descriptor once, and a reader may have this one there.
  const int copy = fcntl(descriptor_, F_DUPFD_CLOEXEC, 0);
  if (copy < 0) return ConnectionError("cannot wait for a socket");
  const Socket owner(copy);
  return Registration(*loop, copy).Wait(direction, deadline);
}

void Socket::Join(std::shared_ptr<SocketGroup> group) {
  group_ = std::move(group);
  if (group_) group_->Add(*this);
}

void Socket::Pin() { pinned_ = std::make_unique<Registration>(*Loop::Current(), descriptor_); }

void Socket::InterruptReads(bool interrupt) { pinned_->Interrupt(interrupt); }

void Socket::WhenReadable(std::function<void()> then) {
  drained_ = false;
  pinned_->WhenReadable(std::move(then));
}

}  // namespace skiff::net
