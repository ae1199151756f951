#include "apiserver/grpc/lent_sockets.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <chrono>

#include "apiserver/grpc/exchange.h"

namespace skiff::apiserver {
namespace {

ino_t InodeOf(int descriptor) {
  struct stat status = {};
  return fstat(descriptor, &status) == 0 ? status.st_ino : 0;
}

}  // namespace

void LentSockets::Add(int socket) {
  const auto timeout = static_cast<unsigned>(std::chrono::milliseconds(kGrpcReplyTimeout).count());
  setsockopt(socket, IPPROTO_TCP, TCP_USER_TIMEOUT, &timeout, sizeof timeout);
  inodes_[socket] = InodeOf(socket);
}

void LentSockets::Sever() const {
  for (const auto& [descriptor, inode] : inodes_) {
    const int copy = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);  // Which cannot change between the check and the use.
    if (copy < 0) continue;
    if (InodeOf(copy) == inode) shutdown(copy, SHUT_RDWR);
    close(copy);
  }
}

}  // namespace skiff::apiserver
