#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "client/request.h"
#include "client/token_bucket.h"
#include "controllers/runner/object.h"

namespace skiff::controllers {

// For /metrics. It outlasts a restart of the controllers. Thread-safe.
class FailureMetrics {
 public:
  void Add(std::string_view controller, int64_t failures, int64_t failing_keys);
  // In Prometheus' text format.
  std::string Exposition() const;

 private:
  struct Counts {
    int64_t failures = 0;
    int64_t failing_keys = 0;
  };

  mutable std::mutex mutex_;
  std::map<std::string, Counts, std::less<>> by_controller_;
};

// Tells one controller's failures that last from those that a retry mends, and logs and counts them.
class FailureTracker {
 public:
  // `metrics` may be null.
  FailureTracker(std::string_view controller, std::shared_ptr<FailureMetrics> metrics);
  FailureTracker(const FailureTracker&) = delete;
  FailureTracker& operator=(const FailureTracker&) = delete;
  ~FailureTracker() { Clear(); }

  // `attempt` says what failed, as AttemptOf does. Gives a message if this one is worth reporting: when the key first
  // counts as failing, and then whenever its failures have doubled.
  std::optional<std::string> Failed(const Key& key, std::string_view attempt, const Error& error);
  void Succeeded(const Key& key);
  void Clear();

 private:
  struct Streak {
    int64_t failures = 0;
    int64_t reported = 0;  // How many there were at the last report.
  };

  void AddToMetrics(int64_t failures, int64_t failing_keys) const;

  const std::string controller_;
  const std::shared_ptr<FailureMetrics> metrics_;
  std::map<Key, Streak> streaks_;
  client::TokenBucket log_lines_;
};

// Such as "update deployments/status web in default".
std::string AttemptOf(const client::Request& request);

}  // namespace skiff::controllers
