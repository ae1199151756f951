#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "client/client.h"

namespace skiff::apiserver {

// A watch whose events can be held back, in order, and which can be made to expire. All but Next is thread-safe.
class GatedWatch : public client::Watch {
 public:
  // Whether an event may be sent yet. The first that is held is asked about again every few milliseconds.
  using Gate = std::function<bool(const client::WatchEvent& event, Deadline arrived)>;

  // `initial` comes before the watch's own events.
  explicit GatedWatch(std::unique_ptr<client::Watch> watch, std::vector<client::WatchEvent> initial = {});

  Result<std::vector<client::WatchEvent>> Next(Deadline deadline) override;
  void Cancel() override;

  // Null lets everything pass.
  void SetGate(Gate gate);
  // Ends it with 410. What is held is never sent.
  void Expire();
  bool holding() const { return holding_; }

 private:
  struct Held {
    client::WatchEvent event;
    Deadline arrived;
  };

  void Hold(std::vector<client::WatchEvent> events);
  std::vector<client::WatchEvent> Release();
  Result<std::vector<client::WatchEvent>> NextUnlessExpired(Deadline deadline);

  const std::unique_ptr<client::Watch> watch_;
  std::deque<Held> held_;
  std::mutex mutex_;  // Guards gate_.
  Gate gate_;
  std::atomic<bool> gated_ = false;
  std::atomic<bool> holding_ = false;
  std::atomic<bool> cancelled_ = false;
  std::atomic<bool> expired_ = false;
};

}  // namespace skiff::apiserver
