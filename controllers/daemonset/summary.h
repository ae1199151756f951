#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "controllers/daemonset/placement.h"
#include "controllers/history/pod_tally.h"
#include "controllers/runner/revisits.h"
#include "proto/apps/v1/sets.pb.h"

namespace skiff::controllers {

inline constexpr char kTemplateGenerationLabel[] = "pod-template-generation";

struct DaemonPod {
  const Object* object;
  bool updated;
  bool available;
};

inline bool WaitsForNode(const Object& pod) { return !pod.pod.bound && !pod.terminating; }

struct DaemonNode {
  std::string_view name;
  std::optional<DaemonFit> fit;  // Nothing if there is no such node.
  std::vector<DaemonPod> pods;   // Oldest first.
  // The oldest of those that have neither ended nor been deleted.
  const DaemonPod* old_pod = nullptr;
  const DaemonPod* new_pod = nullptr;
};
// By name.
using DaemonNodes = std::map<std::string_view, const DaemonNode*>;

// A DaemonSet's nodes and pods, sorted by what a pass has to do about them. It is kept between passes, so that each
// looks only at the nodes that have changed. It remembers nothing else: a new one leads to the same plan.
class DaemonSummary {
 public:
  // Of nodes. A node is judged by its oldest pod.
  struct Counts {
    int32_t desired = 0;
    int32_t scheduled = 0;
    int32_t misscheduled = 0;
    int32_t ready = 0;
    int32_t available = 0;
    int32_t updated = 0;
    int32_t unavailable = 0;     // As maxUnavailable counts them.
    int32_t surging = 0;         // As maxSurge does.
    int32_t available_pods = 0;  // Old and new.
  };

  struct Totals {
    Counts counts;
    DaemonNodes gone;  // They do not exist, but have pods that wait for them.
    // They lack a pod or have one that must go, for a set without maxSurge and for one with it.
    DaemonNodes untidy_in_place;
    DaemonNodes untidy_by_surge;
    // These have an old pod and no new one.
    DaemonNodes old_unavailable;
    DaemonNodes old_available_should_run;
    DaemonNodes old_available_elsewhere;
    // Their old pod is available, with or without a new one.
    DaemonNodes old_available;
    RunningPodTally tally;
  };

  DaemonSummary() = default;
  DaemonSummary(const DaemonSummary&) = delete;

  // For the pods that the set controls. One that changes must be removed from the node that it had.
  void Add(const Object& pod);
  void Remove(const Object* pod, std::string_view node);
  // For each change to a node's fit.
  void Touch(std::string_view node) { revisits_.Touch(std::string(node)); }

  // `hash` is the update revision's.
  const Totals& Refresh(const apps::v1::DaemonSet& set, std::string_view hash, const DaemonFits& fits, Time now);

 private:
  struct Rules {
    std::string hash;
    std::string generation;
    int32_t min_ready_seconds = 0;

    bool operator==(const Rules&) const = default;
  };

  struct Slot {
    std::set<const Object*> pods;
    // As of the last Refresh.
    DaemonNode node;
    std::vector<RunningPodTally::Entry> entries;
    Counts counts;
    std::vector<DaemonNodes*> lists;
  };

  void Uncount(Slot& slot);
  // Returns when time will change it.
  std::optional<Time> ReadPods(Slot& slot, Time now);
  void Classify(Slot& slot);

  std::optional<Rules> rules_;
  Revisits<std::string> revisits_;
  std::map<std::string, Slot, std::less<>> slots_;  // By node.
  Totals totals_;
};

}  // namespace skiff::controllers
