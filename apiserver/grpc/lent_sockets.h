#pragma once

#include <sys/types.h>

#include <map>

namespace skiff::apiserver {

// The sockets that the gRPC library has been given. It closes none, and ends no call on one, while a write to it is
// blocked, so a client that reads nothing would hold its calls, and a stopping server, for ever.
class LentSockets {
 public:
  // Before the library gets it. The system then ends it once its client has taken nothing for kGrpcReplyTimeout.
  void Add(int socket);
  // Fails the reads and writes of those that are still open.
  void Sever() const;

 private:
  std::map<int, ino_t> inodes_;  // By descriptor, which the library may have closed, and the process used again.
};

}  // namespace skiff::apiserver
