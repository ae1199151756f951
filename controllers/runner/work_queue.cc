#include "controllers/runner/work_queue.h"

#include <algorithm>
#include <chrono>

namespace skiff::controllers {
namespace {

Duration BackOffAfter(int failures) {
  constexpr Duration kFirst = std::chrono::milliseconds(5);
  constexpr Duration kMaxBackOff = std::chrono::minutes(1);
  constexpr int kMaxDoublings = 20;
  return std::min(kFirst * (int64_t{1} << std::min(failures - 1, kMaxDoublings)), kMaxBackOff);
}

}  // namespace

bool WorkQueue::Earlier::operator()(const Slot* a, const Slot* b) const {
  return a->second.timer != b->second.timer ? a->second.timer < b->second.timer : a->first < b->first;
}

void WorkQueue::Add(Key key) { Want(*entries_.try_emplace(std::move(key)).first); }

void WorkQueue::Schedule(const Key& key, std::optional<Time> time) {
  const auto entry = entries_.try_emplace(key).first;
  SetTimer(*entry, time);
  ForgetIfIdle(entry);
}

void WorkQueue::Expire(Time now) {
  while (!timers_.empty() && (*timers_.begin())->second.timer <= now) {
    Slot& slot = **timers_.begin();
    SetTimer(slot, std::nullopt);
    Want(slot);
  }
}

void WorkQueue::AddAfterRealTime(const Key& key, Duration delay) {
  Deadline& end = real_waits_[key];
  real_timers_.erase({end, key});
  end = After(delay);
  real_timers_.emplace(end, key);
}

void WorkQueue::ExpireRealTime(Deadline now) {
  while (!real_timers_.empty() && real_timers_.begin()->first <= now) {
    Key key = std::move(real_timers_.extract(real_timers_.begin()).value().second);
    real_waits_.erase(key);
    Add(std::move(key));
  }
}

bool WorkQueue::CutRealTimeShort() {
  if (real_waits_.empty()) return false;
  for (const auto& [key, end] : real_waits_) Add(key);
  real_waits_.clear();
  real_timers_.clear();
  return true;
}

std::optional<WorkQueue::Item> WorkQueue::Take() {
  if (due_.empty()) return std::nullopt;
  auto& [key, entry] = *due_.front();
  due_.pop_front();
  entry.wanted = false;
  entry.taken = true;
  ++taken_;
  return Item{key, entry.uncertain, entry.lost_races};
}

void WorkQueue::Finish(const Key& key, const Outcome& outcome, Time now) {
  const auto found = entries_.find(key);
  Entry& entry = found->second;
  const bool lost_race = outcome.kind == Outcome::Kind::kLostRace;
  entry.taken = false;
  --taken_;
  entry.uncertain = outcome.uncertain;
  entry.lost_races = lost_race ? entry.lost_races + 1 : 0;
  entry.failures = outcome.kind == Outcome::Kind::kFailed ? entry.failures + 1 : 0;

  std::optional<Time> again_at = outcome.again_at;
  if (entry.failures > 0) again_at = std::min(again_at.value_or(Time::max()), now + BackOffAfter(entry.failures));
  SetTimer(*found, again_at);
  if (std::exchange(entry.wanted, false) || lost_race) Want(*found);
  ForgetIfIdle(found);
}

std::optional<Time> WorkQueue::NextTimer() const {
  return timers_.empty() ? std::nullopt : (*timers_.begin())->second.timer;
}

std::vector<Key> WorkQueue::Busy(size_t limit) const {
  std::vector<Key> keys;
  for (const auto& [key, entry] : entries_) {
    if (entry.wanted || entry.taken) keys.push_back(key);
  }
  const auto last = keys.begin() + static_cast<std::ptrdiff_t>(std::min(limit, keys.size()));
  std::partial_sort(keys.begin(), last, keys.end());
  keys.erase(last, keys.end());
  return keys;
}

void WorkQueue::Want(Slot& slot) {
  if (!std::exchange(slot.second.wanted, true) && !slot.second.taken) due_.push_back(&slot);
}

void WorkQueue::SetTimer(Slot& slot, std::optional<Time> time) {
  if (slot.second.timer) timers_.erase(&slot);
  slot.second.timer = time;
  if (time) timers_.insert(&slot);
}

void WorkQueue::ForgetIfIdle(Entries::iterator entry) {
  if (!entry->second.wanted && !entry->second.taken && !entry->second.timer) entries_.erase(entry);
}

}  // namespace skiff::controllers
