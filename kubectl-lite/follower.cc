#include "kubectl-lite/follower.h"

#include <utility>

#include "kubectl-lite/session.h"

namespace skiff::lite {

Follower::Follower(client::Client& client, std::vector<client::Request> watches)
    : client_(client), open_(watches.size()) {
  for (size_t source = 0; source < watches.size(); ++source) {
    loop_.Spawn([this, source, request = std::move(watches[source])] {
      const Result<> outcome = Follow(source, request);
      const std::lock_guard lock(mutex_);
      if (failure_.ok()) failure_ = outcome;
      changed_.Notify();
    });
  }
}

Follower::~Follower() {
  const std::lock_guard lock(mutex_);
  stopping_ = true;
  for (client::Watch* watch : open_) {
    if (watch != nullptr) watch->Cancel();
  }
}

Result<std::vector<Follower::Change>> Follower::Next(Deadline deadline) {
  do {
    const std::lock_guard lock(mutex_);
    if (!changes_.empty()) return std::exchange(changes_, {});
    SKIFF_TRY(FromServer(failure_));
  } while (changed_.Wait(deadline));
  return std::vector<Change>();
}

Result<> Follower::Follow(size_t source, client::Request request) {
  while (true) {
    const std::unique_ptr<client::Watch> watch = SKIFF_TRY(client_.OpenWatch(request));
    {
      const std::lock_guard lock(mutex_);
      if (stopping_) return {};
      open_[source] = watch.get();
    }
    const Error end = Relay(source, *watch, request.list);
    {
      const std::lock_guard lock(mutex_);
      open_[source] = nullptr;
      if (stopping_) return {};
    }
    if (end.reason != Reason::kServiceUnavailable) return end;
    SleepUntil(After(std::chrono::milliseconds(50)));
  }
}

Error Follower::Relay(size_t source, client::Watch& watch, client::ListOptions& place) {
  while (true) {
    Result<std::vector<client::WatchEvent>> events = watch.Next(kNever);
    if (!events.ok()) return events.error();
    const std::lock_guard lock(mutex_);
    for (client::WatchEvent& event : *events) {
      // A watch without a place starts with objects in no order of revision, so it can only start afresh.
      if (!place.resource_version.empty()) place.resource_version = std::to_string(event.revision);
      if (event.object) changes_.push_back({source, std::move(event)});
    }
    changed_.Notify();
  }
}

}  // namespace skiff::lite
