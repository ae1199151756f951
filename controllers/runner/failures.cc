#include "controllers/runner/failures.h"

#include <chrono>
#include <utility>

#include "base/exposition.h"
#include "base/log.h"

namespace skiff::controllers {

void FailureMetrics::Add(std::string_view controller, int64_t failures, int64_t failing_keys) {
  const std::lock_guard lock(mutex_);
  Counts& counts = by_controller_[std::string(controller)];
  counts.failures += failures;
  counts.failing_keys += failing_keys;
}

std::string FailureMetrics::Exposition() const {
  MetricFamily failures("skiff_controller_write_failures_total", "counter",
                        "Writes of controllers that failed, but for conflicts that a retry mended.");
  MetricFamily failing("skiff_controller_failing_keys", "gauge", "Objects on which a controller keeps failing.");
  const std::lock_guard lock(mutex_);
  for (const auto& [name, counts] : by_controller_) {
    const std::string label = fmt::format("controller=\"{}\"", name);
    failures.Add(label, counts.failures);
    failing.Add(label, counts.failing_keys);
  }
  return failures.text() + failing.text();
}

FailureTracker::FailureTracker(std::string_view controller, std::shared_ptr<FailureMetrics> metrics)
    : controller_(controller), metrics_(std::move(metrics)) {}

std::optional<std::string> FailureTracker::Failed(const Key& key, std::string_view attempt, const Error& error) {
  // A conflict is tried again at once, and a busy object can cause dozens in a row.
  const bool conflict = error.reason == Reason::kConflict;
  const int64_t tolerated = conflict ? 100 : 2;
  Streak& streak = streaks_[key];
  const bool lasts = ++streak.failures > tolerated;
  const bool report = lasts && streak.failures >= 2 * streak.reported;
  if (lasts || !conflict) AddToMetrics(1, report && streak.reported == 0 ? 1 : 0);
  if (!report) {
    log::Debug("{}-controller on {}: {}", controller_, key.Text(), error.message);
    return std::nullopt;
  }
  streak.reported = streak.failures;
  std::string message = fmt::format("{}-controller cannot {}: {}", controller_, attempt, error.message);
  // Thousands of keys can fail for one cause.
  constexpr int kBurst = 20;
  const bool loud = log_lines_.Take(std::chrono::system_clock::now(), kBurst, std::chrono::seconds(1));
  log::Write(loud ? log::Level::kWarning : log::Level::kDebug,
             fmt::format("{} ({} failures in a row on {})", message, streak.failures, key.Text()));
  return message;
}

void FailureTracker::Succeeded(const Key& key) {
  const auto found = streaks_.find(key);
  if (found == streaks_.end()) return;
  if (found->second.reported > 0) AddToMetrics(0, -1);
  streaks_.erase(found);
}

void FailureTracker::Clear() {
  while (!streaks_.empty()) Succeeded(Key(streaks_.begin()->first));
}

void FailureTracker::AddToMetrics(int64_t failures, int64_t failing_keys) const {
  if (metrics_) metrics_->Add(controller_, failures, failing_keys);
}

std::string AttemptOf(const client::Request& request) {
  std::string attempt = fmt::format("{} {}", client::VerbName(request.verb), request.resource.name);
  if (!request.subresource.empty()) attempt += '/' + request.subresource;
  if (!request.name.empty()) attempt += ' ' + request.name;
  if (!request.namespace_name.empty()) attempt += " in " + request.namespace_name;
  return attempt;
}

}  // namespace skiff::controllers
