#include "controllers/job/backoff.h"

#include <algorithm>
#include <chrono>

namespace skiff::controllers {
namespace {

// From here on the pause is at its longest.
constexpr int64_t kMaxJobFailuresInARow = 7;

constexpr auto kTimeOfJobFailure = &std::pair<const std::string, Time>::second;

}  // namespace

Duration JobBackoffAfter(int64_t failures) {
  constexpr Duration kFirst = std::chrono::seconds(10);
  constexpr Duration kMaxPause = std::chrono::minutes(10);
  return std::min(kFirst * (1 << (std::clamp<int64_t>(failures, 1, kMaxJobFailuresInARow) - 1)), kMaxPause);
}

// Within one second, whichever is recorded later counts as later.
void JobBackoff::Record(const JobPod& pod) {
  const Time end = pod.FinishTime();
  if (end < last_success_) return;
  if (pod.state == JobPod::State::kSucceeded) {
    last_success_ = end;
    std::erase_if(failures_, [&](const auto& failure) { return failure.second <= end; });
    return;
  }
  failures_.emplace(pod.object->uid, end);
  if (std::ssize(failures_) > kMaxJobFailuresInARow)
    failures_.erase(std::ranges::min_element(failures_, {}, kTimeOfJobFailure));
}

std::optional<Time> JobBackoff::RetryTime() const {
  if (failures_.empty()) return std::nullopt;
  return std::ranges::max_element(failures_, {}, kTimeOfJobFailure)->second + JobBackoffAfter(std::ssize(failures_));
}

}  // namespace skiff::controllers
