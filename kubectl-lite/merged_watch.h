#pragma once

#include <deque>
#include <mutex>
#include <span>
#include <vector>

#include "client/reflector.h"

namespace skiff::lite {

// Several watches as one stream. Each is opened again if the server ends it, and any other error ends them all.
class MergedWatch {
 public:
  struct Event : client::WatchEvent {
    size_t source;  // Which of the requests.
  };

  MergedWatch(client::Client& client, std::vector<client::Request> watches);
  ~MergedWatch();

  // All that has happened since the last call. Nothing if the deadline comes first.
  Result<std::vector<Event>> Next(Deadline deadline);

 private:
  struct Source final : client::Reflector::Handler {
    Source(MergedWatch& into, size_t position, client::Client& client, client::Request request);

    Result<> OnList(std::span<const client::WatchEvent> objects, int64_t revision) override;
    Result<> OnEvents(std::span<const client::WatchEvent> events) override;
    client::Reflector::Recovery OnError(const Error& error, bool opened) override;

    MergedWatch& merged;
    const size_t index;
    const bool lists;
    client::Reflector reflector;
  };

  std::deque<Source> sources_;
  std::mutex mutex_;
  std::vector<Event> events_;
  Result<> failure_;
  Signal changed_;
  Loop loop_;  // Last, since its fibers use the rest.
};

}  // namespace skiff::lite
