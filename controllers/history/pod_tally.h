#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "base/clock.h"
#include "controllers/runner/object.h"

namespace skiff::controllers {

// What a set's pods say about its history and its progress. It must not outlive the pass.
struct PodTally {
  std::set<std::string_view> revisions_in_use;
  bool has_old_pods = false;
  // When the next ready pod will count as available, if any is yet to.
  std::optional<Time> next_available;
  // The latest at which an updated pod was created or turned available, or will.
  Time last_progress;
};

// Keeps a PodTally up as pods come and go.
class RunningPodTally {
 public:
  // What one pod adds.
  struct Entry {
    std::string revision;  // Its controller-revision-hash.
    bool updated = false;
    bool available = false;            // Ready for minReadySeconds.
    std::optional<Time> available_at;  // If it is yet to be. It must then be counted again.
    Time progress;
  };
  static Entry EntryFor(const Object& pod, std::string_view revision, bool updated, int32_t min_ready_seconds,
                        Time now);

  void Add(const Entry& entry);
  void Remove(const Entry& entry);
  PodTally Total() const;

 private:
  std::map<std::string, int> pods_by_revision_;
  int old_pods_ = 0;
  std::multiset<Time> available_at_;
  std::multiset<Time> progress_;
};

// The pod's controller-revision-hash: a revision's name in a StatefulSet, and its hash in a DaemonSet.
std::string_view RevisionLabelOf(const Object& pod);

}  // namespace skiff::controllers
