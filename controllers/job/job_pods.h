#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string_view>

#include "api/batch/index_set.h"
#include "controllers/job/job_pod.h"
#include "controllers/runner/cache.h"

namespace skiff::controllers {

// A Job's pods, read and sorted as each changes, so that a pass need not look at those that simply run.
class JobPods {
 public:
  struct ByName {
    bool operator()(const JobPod* a, const JobPod* b) const { return a->object->name < b->object->name; }
  };
  using Pods = std::set<const JobPod*, ByName>;

  // Pods that are in one state.
  struct Running {
    Pods pods;
    api::IndexSet indexes;
    std::map<int32_t, int> pods_by_index;
  };

  struct Totals {
    Running active;
    Running terminating;
    Pods active_untracked;
    // These have the finalizer.
    std::map<std::string_view, const JobPod*> tracked;  // By UID.
    Pods terminating_tracked;
    Pods ended_tracked;
    int32_t ready = 0;     // Of the active ones.
    int64_t restarts = 0;  // Of the active and the terminating ones.
  };

  JobPods() = default;
  JobPods(const JobPods&) = delete;

  // A pod that changes is removed as it was, and added as it is.
  void Add(const Object& pod);
  void Remove(const Object& pod);

  const Totals& totals() const { return totals_; }

 private:
  void SetCounted(const JobPod& pod, const Object& counted_as, bool counted);

  std::map<const Object*, JobPod, Cache::ByName> pods_;
  Totals totals_;
};

}  // namespace skiff::controllers
