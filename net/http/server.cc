#include "net/http/server.h"

#include <algorithm>
#include <mutex>
#include <unordered_set>
#include <utility>

#include "base/log.h"
#include "net/http/connection.h"
#include "net/stream.h"

namespace skiff::net {
namespace {

// How long a stopping server lets handlers go on writing.
constexpr auto kShutdownGrace = std::chrono::seconds(1);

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
      ForEachOpen(&HttpConnection::Sever);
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
    bool full = false;
    while (std::unique_ptr<Socket> socket = listener_->AcceptSocket()) {
      const bool was_full = std::exchange(full, connections() >= state_.options.max_connections);
      if (full && !was_full) log::Warning("closing new connections: {} are open", state_.options.max_connections);
      if (!full) Launch(std::move(socket), *loops_[accepted++ % loops_.size()]);
      Yield();
    }
  }

  void Launch(std::unique_ptr<Socket> socket, Loop& loop) {
    auto connection = std::make_shared<HttpConnection>(state_, std::move(socket));
    const std::lock_guard lock(mutex_);
    open_.insert(connection.get());
    serving_.Spawn(loop, [this, connection = std::move(connection)] {
      connection->Serve();
      const std::lock_guard closing(mutex_);
      open_.erase(connection.get());
      if (open_.empty() && draining_) last_closed_.Notify();
    });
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

Result<std::unique_ptr<HttpServer>> HttpServer::Start(HttpServerOptions options, std::vector<Loop*> loops) {
  std::unique_ptr<Listener> listener =
      SKIFF_TRY(options.unix_socket.empty() ? Listener::OnTcp(options.address, options.port)
                                            : Listener::OnUnix(options.unix_socket));
  return StartOn(std::move(listener), std::move(options), std::move(loops));
}

std::unique_ptr<HttpServer> HttpServer::StartOn(std::unique_ptr<Listener> listener, HttpServerOptions options,
                                                std::vector<Loop*> loops) {
  if (loops.empty() || !options.handle) Fatal("a server needs a loop and a handler");
  // The rest are left for the store and for outgoing connections.
  options.max_connections = std::min(options.max_connections, RaiseOpenFileLimit() * 3 / 4);
  return std::make_unique<ListeningHttpServer>(std::move(options), std::move(loops), std::move(listener));
}

}  // namespace skiff::net
