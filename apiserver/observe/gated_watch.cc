#include "apiserver/observe/gated_watch.h"

#include <algorithm>

namespace skiff::apiserver {

GatedWatch::GatedWatch(std::unique_ptr<client::Watch> watch, std::vector<client::WatchEvent> initial)
    : watch_(std::move(watch)) {
  Hold(std::move(initial));
}

Result<std::vector<client::WatchEvent>> GatedWatch::Next(Deadline deadline) {
  Result<std::vector<client::WatchEvent>> events = NextUnlessExpired(deadline);
  if (expired_) return Fail(Reason::kExpired, "too old resource version: injected fault");
  return events;
}

Result<std::vector<client::WatchEvent>> GatedWatch::NextUnlessExpired(Deadline deadline) {
  constexpr std::chrono::milliseconds kGatePeriod(5);
  // Further events wait in the store's history, as they do for any slow watcher.
  constexpr size_t kMaxHeld = 1024;
  do {
    if (std::vector<client::WatchEvent> released = Release(); !released.empty()) return released;
    const Deadline wake = held_.empty() ? deadline : std::min(deadline, After(kGatePeriod));
    if (held_.size() >= kMaxHeld && !cancelled_) {
      SleepUntil(wake);
      continue;
    }
    std::vector<client::WatchEvent> arrived = SKIFF_TRY(watch_->Next(wake));
    if (held_.empty() && !gated_) return arrived;
    Hold(std::move(arrived));
  } while (After({}) < deadline);
  return Release();
}

void GatedWatch::Hold(std::vector<client::WatchEvent> events) {
  const Deadline now = After({});
  for (client::WatchEvent& event : events) held_.push_back({std::move(event), now});
  holding_ = !held_.empty();
}

std::vector<client::WatchEvent> GatedWatch::Release() {
  std::vector<client::WatchEvent> released;
  if (held_.empty()) return released;
  std::unique_lock lock(mutex_);
  const Gate gate = gate_;
  lock.unlock();
  for (; !held_.empty() && (!gate || gate(held_.front().event, held_.front().arrived)); held_.pop_front()) {
    released.push_back(std::move(held_.front().event));
  }
  holding_ = !held_.empty();
  return released;
}

void GatedWatch::Cancel() {
  cancelled_ = true;
  watch_->Cancel();
}

void GatedWatch::SetGate(Gate gate) {
  const std::lock_guard lock(mutex_);
  gate_ = std::move(gate);
  gated_ = gate_ != nullptr;
}

void GatedWatch::Expire() {
  expired_ = true;
  Cancel();
}

}  // namespace skiff::apiserver
