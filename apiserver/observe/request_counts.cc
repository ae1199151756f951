#include "apiserver/observe/request_counts.h"

#include <algorithm>

namespace skiff::apiserver {

void RequestCounts::Record(client::Verb verb, int status, Duration took) {
  OfVerb& counts = verbs_[static_cast<size_t>(verb)];
  const auto* bucket = std::ranges::lower_bound(kBucketSeconds, std::chrono::duration<double>(took).count());
  counts.by_status[std::clamp(status, 0, kStatuses - 1)].fetch_add(1, std::memory_order_relaxed);
  counts.by_duration[bucket - kBucketSeconds.begin()].fetch_add(1, std::memory_order_relaxed);
  counts.nanoseconds.fetch_add(took.count(), std::memory_order_relaxed);
}

std::string RequestCounts::Exposition() const {
  std::string totals =
      "# HELP apiserver_request_total Requests answered, by verb and HTTP status.\n"
      "# TYPE apiserver_request_total counter\n";
  std::string durations =
      "# HELP apiserver_request_duration_seconds Time from authorization to answer, by verb.\n"
      "# TYPE apiserver_request_duration_seconds histogram\n";
  for (size_t index = 0; index < verbs_.size(); ++index) {
    const OfVerb& counts = verbs_[index];
    const std::string label = fmt::format("verb=\"{}\"", client::VerbName(static_cast<client::Verb>(index)));
    for (int status = 0; status < kStatuses; ++status) {
      if (const uint64_t count = counts.by_status[status]) {
        totals += fmt::format("apiserver_request_total{{{},code=\"{}\"}} {}\n", label, status, count);
      }
    }
    uint64_t so_far = 0;
    for (size_t bucket = 0; bucket < counts.by_duration.size(); ++bucket) {
      so_far += counts.by_duration[bucket];
      const std::string bound = bucket < kBucketSeconds.size() ? fmt::to_string(kBucketSeconds[bucket]) : "+Inf";
      durations += fmt::format("apiserver_request_duration_seconds_bucket{{{},le=\"{}\"}} {}\n", label, bound, so_far);
    }
    durations += fmt::format("apiserver_request_duration_seconds_sum{{{}}} {}\n", label,
                             static_cast<double>(counts.nanoseconds) / 1e9);
    durations += fmt::format("apiserver_request_duration_seconds_count{{{}}} {}\n", label, so_far);
  }
  return totals + durations;
}

}  // namespace skiff::apiserver
