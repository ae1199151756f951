#pragma once

#include <atomic>
#include <mutex>
#include <set>
#include <string>

#include "apiserver/observe/interceptor.h"
#include "explore/run/recorder.h"

namespace skiff::explore {

// The controller's watches: which are open, and the events that a plan holds back from them. Thread-safe.
class Watches {
 public:
  // The plan may be null.
  Watches(apiserver::Registry& registry, Recorder& recorder, const Plan* plan)
      : registry_(registry), recorder_(recorder), plan_(plan) {}

  Result<std::unique_ptr<client::Watch>> Open(apiserver::Call& call, const apiserver::Interceptor::Open& open);

  // Such as "pods/default". Those of Events and Leases are left out.
  std::set<std::string> open() const;
  // Those that a `missed` has ended, and that the controller has not opened again.
  bool any_to_reopen() const;
  // The controller has ended, which the server may be slow to notice.
  void Forget();

  // The revision from which events are being held, or else 0. `stale` and `missed` begin by themselves.
  int64_t HeldFrom();
  void BeginRewind() { rewound_ = true; }
  void EndHold();

  // During a rewind, has a list that accepts any version show the earlier state. False for any other request.
  bool Rewind(client::Request& list);

 private:
  class Tracked;

  // Of a watch that begins after the revision `start`.
  bool Holds(std::string_view resource, int64_t start, int64_t revision);
  Result<std::vector<client::WatchEvent>> RewindInitialEvents(apiserver::Call& call);

  apiserver::Registry& registry_;
  Recorder& recorder_;
  const Plan* const plan_;
  std::atomic<bool> rewound_ = false;
  std::atomic<bool> hold_ended_ = false;

  mutable std::mutex mutex_;
  std::set<Tracked*> open_;
  std::set<std::string> to_reopen_;
};

}  // namespace skiff::explore
