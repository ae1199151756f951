#pragma once

#include <mutex>
#include <unordered_set>

namespace skiff::net {

class Socket;

// Sockets that can be shut down together: the way to cancel work that is waiting on any of them. Thread-safe.
class SocketGroup {
 public:
  // Ends the members, and any socket that joins later.
  void Shutdown();
  bool shut_down() const;

 private:
  friend class Socket;
  void Add(Socket& socket);
  void Remove(Socket& socket);

  mutable std::mutex mutex_;
  std::unordered_set<Socket*> members_;
  bool shut_down_ = false;
};

}  // namespace skiff::net
