#include "apiserver/grpc/lent_sockets.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "apiserver/grpc/exchange.h"
#include "base/platform.h"

namespace skiff::apiserver {
namespace {

ino_t InodeOf(int descriptor) {
  struct stat status = {};
  return fstat(descriptor, &status) == 0 ? status.st_ino : 0;
}

}  // namespace

void LentSockets::Add(int socket) {
  platform::SetAcknowledgementTimeout(socket, kGrpcReplyTimeout);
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
