#pragma once

#include <mutex>
#include <vector>

#include "client/client.h"

namespace skiff::lite {

// Follows several watches as one stream, and opens each again where it left off if the server ends it.
class Follower {
 public:
  struct Change {
    size_t source;  // Which of the requests.
    client::WatchEvent event;
  };

  Follower(client::Client& client, std::vector<client::Request> watches);
  ~Follower();

  // All that has happened since the last call. Nothing if the deadline comes first.
  Result<std::vector<Change>> Next(Deadline deadline);

 private:
  Result<> Follow(size_t source, client::Request request);
  // Returns the error that ended the watch.
  Error Relay(size_t source, client::Watch& watch, client::ListOptions& place);

  client::Client& client_;
  std::mutex mutex_;
  std::vector<client::Watch*> open_;
  std::vector<Change> changes_;
  Result<> failure_;
  bool stopping_ = false;
  Signal changed_;
  Loop loop_;  // Last, since its fibers use the rest.
};

}  // namespace skiff::lite
