#include "controllers/replicaset/tally.h"

#include <algorithm>
#include <bit>
#include <chrono>

namespace skiff::controllers {
namespace {

// Pods of about the same age are equals, so that it is not always the newest that goes: 9 to 17 seconds are one age.
struct RoughAge {
  RoughAge(int64_t since, int64_t present) {
    constexpr int64_t kMaxSeconds = int64_t{1} << 32;
    constexpr uint64_t kNanosPerSecond = 1'000'000'000;
    const int64_t seconds = present - std::clamp(since, present - kMaxSeconds, present);
    value = static_cast<int>(std::bit_width(static_cast<uint64_t>(seconds) * kNanosPerSecond));
    holds_for = static_cast<int64_t>(((uint64_t{1} << value) - 1) / kNanosPerSecond) + 1 - seconds;
  }

  int value;
  int64_t holds_for;  // At least so many seconds.
};

}  // namespace

void ReplicaTally::Counts::Add(const Counts& other, int32_t sign) {
  active += sign * other.active;
  labelled += sign * other.labelled;
  ready += sign * other.ready;
  available += sign * other.available;
}

std::optional<Time> ReplicaTally::Add(const Object& object, Time now) {
  if (!IsActivePod(object)) return std::nullopt;
  const PodFacts& pod = object.pod;
  const int64_t present = api::Timestamp(now).seconds();
  const bool available = pod.ready && (wait_ == 0 || (pod.ready_since > 0 && pod.ready_since <= present - wait_));
  const RoughAge age(object.created, present);
  const RoughAge ready_age(pod.ready_since, present);

  Entry& entry = entries_[&object];
  entry.counts = {1, template_labels_.Matches(object.meta()), pod.ready, available};
  counts_.Add(entry.counts, 1);
  entry.rank = ranks_
                   .emplace(pod.bound, pod.phase, pod.ready, pod.deletion_cost, pod.ready ? ready_age.value : 0,
                            -int64_t{pod.restarts}, age.value, -pod.ready_since, object.uid, &object)
                   .first;
  // The bounds keep any timestamp that someone wrote within what a Time can hold.
  if (pod.ready && !available && pod.ready_since > 0) {
    entry.available_at = Time(std::chrono::seconds(std::min(pod.ready_since, present + INT32_MAX) + wait_));
    available_at_.insert(*entry.available_at);
  }
  const int64_t ranked_for = std::min({age.holds_for, pod.ready ? ready_age.holds_for : INT64_MAX, int64_t{1} << 24});
  return std::min(Time(std::chrono::seconds(present + ranked_for)), entry.available_at.value_or(Time::max()));
}

void ReplicaTally::Remove(const Object* pod) {
  const auto removed = entries_.extract(pod);
  if (!removed) return;
  const Entry& entry = removed.mapped();
  counts_.Add(entry.counts, -1);
  ranks_.erase(entry.rank);
  if (entry.available_at) available_at_.erase(available_at_.find(*entry.available_at));
}

ReplicaTally::Counts ReplicaTally::CountsWithout(std::span<const Object* const> pods) const {
  Counts rest = counts_;
  for (const Object* pod : pods) rest.Add(entries_.at(pod).counts, -1);
  return rest;
}

std::optional<Time> ReplicaTally::next_available() const {
  return available_at_.empty() ? std::nullopt : std::optional(*available_at_.begin());
}

std::vector<const Object*> ReplicaTally::MostExpendable(size_t count) const {
  std::vector<const Object*> pods;
  for (auto at = ranks_.begin(); at != ranks_.end() && pods.size() < count; ++at)
    pods.push_back(std::get<const Object*>(*at));
  return pods;
}

}  // namespace skiff::controllers
