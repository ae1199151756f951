#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "controllers/history/pod_tally.h"
#include "controllers/runner/revisits.h"
#include "controllers/statefulset/claims.h"
#include "controllers/statefulset/identity.h"
#include "controllers/statefulset/ordinal_set.h"

namespace skiff::controllers {

// A StatefulSet's ordinals, sorted by what a pass has to do about them. It is kept between passes, so that each looks
// only at the ordinals that have changed. It remembers nothing else: a new one leads to the same plan.
class StatefulSummary {
 public:
  // Only pods that the set owns count, except in `settled`.
  struct Totals {
    std::set<int64_t> owned;
    std::set<int64_t> staying;       // Not terminating.
    std::set<int64_t> unavailable;   // Or terminating.
    std::set<int64_t> in_disrepair;  // The pod's labels or claims need a write.
    OrdinalSet settled;              // Filling the ordinals neither writes nor waits here.
    OrdinalSet done;                 // The pod is available, and of the update revision.
    int32_t ready = 0;
    int32_t available = 0;  // Terminating or not.
    std::map<std::string, int32_t, std::less<>> staying_by_revision;
    RunningPodTally tally;
  };

  // For each change to the ordinal's pod, or to one of its claims.
  void Touch(int64_t ordinal) { revisits_.Touch(ordinal); }
  std::vector<int64_t> touched() const { return revisits_.Due(Time::min()); }

  const Totals& Refresh(const apps::v1::StatefulSet& set, const std::string& update_revision, const StatefulPods& pods,
                        std::span<const StatefulClaims* const> claims, Time now);

 private:
  // The update revision, minReadySeconds, the first ordinal and the claim retention policy.
  using Rules = std::tuple<std::string, int32_t, int64_t, std::string>;

  struct Entry {
    std::optional<RunningPodTally::Entry> owned;
    bool staying = false;
    bool ready = false;
    bool in_disrepair = false;
    bool settled = false;
  };

  static Entry EntryFor(const apps::v1::StatefulSet& set, const std::string& update_revision, int64_t ordinal,
                        const StatefulPod& pod, std::span<const StatefulClaims* const> claims, Time now);
  void SetCounted(int64_t ordinal, const Entry& entry, bool counted);

  std::optional<Rules> rules_;
  int64_t end_ = 0;  // Of the wanted ordinals.
  Revisits<int64_t> revisits_;
  std::map<int64_t, Entry> entries_;
  Totals totals_;
};

}  // namespace skiff::controllers
