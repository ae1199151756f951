#include "net/socket_group.h"

#include "net/socket.h"

namespace skiff::net {

void SocketGroup::Shutdown() {
  const std::lock_guard lock(mutex_);
  shut_down_ = true;
  for (Socket* member : members_) member->Shutdown();
}

bool SocketGroup::shut_down() const {
  const std::lock_guard lock(mutex_);
  return shut_down_;
}

void SocketGroup::Add(Socket& socket) {
  const std::lock_guard lock(mutex_);
  members_.insert(&socket);
  if (shut_down_) socket.Shutdown();
}

void SocketGroup::Remove(Socket& socket) {
  const std::lock_guard lock(mutex_);
  members_.erase(&socket);
}

}  // namespace skiff::net
