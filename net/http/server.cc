#include "net/http/server.h"

#include <algorithm>
#include <mutex>
#include <tuple>
#include <unordered_set>
#include <utility>

#include "base/fiber_budget.h"
#include "base/log.h"
#include "base/recover.h"
#include "net/http/connection.h"
#include "net/stream.h"

namespace skiff::net {
namespace {

// How long a stopping server lets handlers go on waiting, and then how long writing.
constexpr auto kShutdownGrace = std::chrono::milliseconds(500);

class ListeningHttpServer final : public HttpServer {
 public:
  ListeningHttpServer(HttpServerOptions options, std::vector<Loop*> loops, std::unique_ptr<Listener> listener)
      : state_{std::move(options)}, loops_(std::move(loops)), listener_(std::move(listener)) {
    acceptor_.Spawn(*loops_.front(), [this] { AcceptAll(); });
  }

  ~ListeningHttpServer() override {
    state_.stopping = true;
    listener_->Shutdown();
    acceptor_.Join();
    if (ForEachOpen(&HttpConnection::StopReading) > 0 && !last_closed_.Wait(After(kShutdownGrace))) {
      state_.handlers.Cancel();
      if (!last_closed_.Wait(After(kShutdownGrace))) ForEachOpen(&HttpConnection::Sever);
    }
    serving_.Join();
  }

  int port() const override { return listener_->port(); }

  size_t connections() const override {
    const std::lock_guard lock(mutex_);
    return open_.size();
  }

 private:
  void AcceptAll() {
    size_t accepted = 0;
    Deadline next_warning;
    while (std::unique_ptr<Socket> socket = listener_->AcceptSocket()) {
      const bool full = connections() >= state_.options.max_connections || !HasRoomForFiber();
      if (full && After({}) >= next_warning) {
        log::Warning("closing idle connections, or else new ones: {} are open", connections());
        next_warning = After(std::chrono::minutes(1));
      }
      std::ignore = Recovering([&]() -> Result<> {
        if (!full || EvictIdlest()) Launch(std::move(socket), *loops_[accepted++ % loops_.size()]);
        return {};
      });
      Yield();
    }
  }

  // Otherwise whoever opens connections and sends nothing could lock everybody out.
  bool EvictIdlest() {
    const std::lock_guard lock(mutex_);
    const auto idlest = std::ranges::min_element(open_, {}, &HttpConnection::idle_since);
    return idlest != open_.end() && (*idlest)->EvictIfIdleSince(After(-state_.options.evictable_after));
  }

  void Launch(std::unique_ptr<Socket> socket, Loop& loop) {
    auto connection = std::make_shared<HttpConnection>(state_, std::move(socket));
    const std::lock_guard lock(mutex_);
    HttpConnection* const launched = connection.get();
    serving_.Spawn(loop, [this, connection = std::move(connection)] {
      connection->Serve();
      const std::lock_guard closing(mutex_);
      open_.erase(connection.get());
      if (open_.empty() && draining_) last_closed_.Notify();
    });
    open_.insert(launched);
  }

  template <typename Method>
  size_t ForEachOpen(Method method) {
    const std::lock_guard lock(mutex_);
    draining_ = true;
    for (HttpConnection* connection : open_) (connection->*method)();
    return open_.size();
  }

  HttpServerState state_;
  const std::vector<Loop*> loops_;
  const std::unique_ptr<Listener> listener_;

  mutable std::mutex mutex_;
  std::unordered_set<HttpConnection*> open_;  // Guarded by mutex_.
  bool draining_ = false;                     // Guarded by mutex_.
  Signal last_closed_;

  TaskGroup acceptor_;
  TaskGroup serving_;
};

}  // namespace

// The rest are left for the store, the controllers and outgoing connections.
size_t ConnectionsThatFit(size_t wanted) {
  return std::min({wanted, RaiseOpenFileLimit() * 3 / 4, MaxFibers() * 7 / 8});
}

Result<std::unique_ptr<HttpServer>> HttpServer::Start(HttpServerOptions options, std::vector<Loop*> loops) {
  std::unique_ptr<Listener> listener =
      SKIFF_TRY(options.unix_socket.empty() ? Listener::OnTcp(options.address, options.port)
                                            : Listener::OnUnix(options.unix_socket));
  return StartOn(std::move(listener), std::move(options), std::move(loops));
}

std::unique_ptr<HttpServer> HttpServer::StartOn(std::unique_ptr<Listener> listener, HttpServerOptions options,
                                                std::vector<Loop*> loops) {
  if (loops.empty() || !options.handle) Fatal("a server needs a loop and a handler");
  options.max_connections = ConnectionsThatFit(options.max_connections);
  return std::make_unique<ListeningHttpServer>(std::move(options), std::move(loops), std::move(listener));
}

}  // namespace skiff::net
