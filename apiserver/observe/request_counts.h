#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <string>

#include "base/clock.h"
#include "client/request.h"

namespace skiff::apiserver {

// How many requests were answered, how, and how quickly. Thread-safe.
class RequestCounts {
 public:
  void Record(client::Verb verb, int status, Duration took);
  // In Prometheus' text format, under the names that Kubernetes uses.
  std::string Exposition() const;

 private:
  static constexpr int kStatuses = 600;
  static constexpr std::array kBucketSeconds = {0.0001, 0.0005, 0.001, 0.005, 0.025, 0.1, 0.5, 2.5};

  struct OfVerb {
    std::array<std::atomic<uint64_t>, kStatuses> by_status{};
    std::array<std::atomic<uint64_t>, kBucketSeconds.size() + 1> by_duration{};
    std::atomic<uint64_t> nanoseconds = 0;
  };

  std::array<OfVerb, static_cast<size_t>(client::Verb::kDeleteCollection) + 1> verbs_;
};

}  // namespace skiff::apiserver
