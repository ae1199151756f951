#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <set>
#include <string_view>

#include "base/clock.h"
#include "controllers/runner/object.h"

namespace skiff::controllers {

// What a set's pods say about its history and its progress. It must not outlive the pass.
class PodTally {
 public:
  PodTally(int32_t min_ready_seconds, Time now);

  // `revision` is the pod's controller-revision-hash.
  void Add(const Object& pod, std::string_view revision, bool updated);
  // For a revision that is needed even if no pod runs it.
  void Use(std::string_view revision) { in_use_.insert(revision); }

  // Ready for minReadySeconds.
  bool IsAvailable(const PodFacts& pod) const;
  bool Uses(std::string_view revision) const { return in_use_.contains(revision); }
  bool has_old_pods() const { return has_old_pods_; }
  // When the next ready pod will count as available, if any is yet to.
  std::optional<Time> next_available() const { return next_available_; }
  // The latest at which an updated pod was created or turned available, or will.
  Time last_progress() const { return Time(std::chrono::seconds(last_progress_)); }

 private:
  const int64_t wait_;
  const int64_t present_;
  std::set<std::string_view> in_use_;
  bool has_old_pods_ = false;
  std::optional<Time> next_available_;
  int64_t last_progress_ = 0;
};

// The pod's controller-revision-hash: a revision's name in a StatefulSet, and its hash in a DaemonSet.
std::string_view RevisionLabelOf(const Object& pod);

}  // namespace skiff::controllers
