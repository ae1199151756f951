#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>

#include "base/fiber.h"
#include "containers/engine/runtime.h"
#include "proto/metrics/v1beta1/metrics.pb.h"

namespace skiff::containers {

// Measures containers only when it is asked, so that an idle cluster costs the engine nothing. Thread-safe.
class StatsProvider {
 public:
  explicit StatsProvider(const Runtime& runtime) : runtime_(runtime) {}

  // Nothing unless every container of the pod that should be running has been measured twice.
  std::optional<metrics::v1beta1::PodMetrics> Usage(const core::v1::Pod& pod, Time now);

 private:
  struct Sample {
    Deadline time;
    ContainerCounters counters;
    Duration window{};  // Since the sample before. Zero if there was none.
    int64_t milli_cpu = 0;
  };

  void ReadAll();

  const Runtime& runtime_;
  FiberMutex mutex_;
  std::map<std::string, Sample, std::less<>> samples_;  // By container ID. Guarded by mutex_.
  std::optional<Deadline> read_at_;                     // Guarded by mutex_.
};

}  // namespace skiff::containers
