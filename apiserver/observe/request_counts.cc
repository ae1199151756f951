#include "apiserver/observe/request_counts.h"

#include <algorithm>

#include "base/exposition.h"

namespace skiff::apiserver {

void RequestCounts::Record(client::Verb verb, int status, Duration took) {
  OfVerb& counts = verbs_[static_cast<size_t>(verb)];
  const auto* bucket = std::ranges::lower_bound(kBucketSeconds, std::chrono::duration<double>(took).count());
  counts.by_status[std::clamp(status, 0, kStatuses - 1)].fetch_add(1, std::memory_order_relaxed);
  counts.by_duration[bucket - kBucketSeconds.begin()].fetch_add(1, std::memory_order_relaxed);
  counts.nanoseconds.fetch_add(took.count(), std::memory_order_relaxed);
}

std::string RequestCounts::Exposition() const {
  MetricFamily totals("apiserver_request_total", "counter", "Requests answered, by verb and HTTP status.");
  MetricFamily durations("apiserver_request_duration_seconds", "histogram",
                         "Time from authorization to answer, by verb.");
  for (size_t index = 0; index < verbs_.size(); ++index) {
    const OfVerb& counts = verbs_[index];
    const std::string label = fmt::format("verb=\"{}\"", client::VerbName(static_cast<client::Verb>(index)));
    for (int status = 0; status < kStatuses; ++status) {
      if (const uint64_t count = counts.by_status[status]) {
        totals.Add(fmt::format("{},code=\"{}\"", label, status), count);
      }
    }
    uint64_t so_far = 0;
    for (size_t bucket = 0; bucket < counts.by_duration.size(); ++bucket) {
      so_far += counts.by_duration[bucket];
      const std::string bound = bucket < kBucketSeconds.size() ? fmt::to_string(kBucketSeconds[bucket]) : "+Inf";
      durations.Add(fmt::format("{},le=\"{}\"", label, bound), so_far, "_bucket");
    }
    durations.Add(label, static_cast<double>(counts.nanoseconds) / 1e9, "_sum").Add(label, so_far, "_count");
  }
  return totals.text() + durations.text();
}

}  // namespace skiff::apiserver
