#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "controllers/scheduler/active_queue.h"
#include "controllers/scheduler/schedule.h"

namespace skiff::controllers::scheduler {

// The pods that fit nowhere, or whose claims are being bound. Each goes back to the active queue only for a change
// that may help it.
//
// Pods that were turned down for the same demands form a group, and a change wakes only its oldest. If that one fails
// as before, so would the others, and they sleep on. If not, it wakes the next. A new node therefore costs as many
// attempts as it has room for pods, however many are waiting.
class WaitingPods {
 public:
  WaitingPods(const ClusterState& state, ActiveQueue& active) : state_(state), active_(active) {}

  // After each attempt, one of these.
  void Add(const Object& pod, const IncomingPod& incoming, const Decision& decision);
  void Remove(const Object& pod);

  // For demands that every node has turned down, each for reasons of its own.
  struct Prospects {
    ClusterState::NodesByName nodes;  // Those that may have changed their mind.
    // Of the others.
    unsigned blockers = 0;
    std::string message;
  };
  // Nothing if any node may do.
  std::optional<Prospects> ProspectsOf(const Object& pod, const IncomingPod& incoming) const;

  // Each is called once the state shows the change.
  void NodeChanged(std::string_view name);
  // Which nodes are in which domain, or which pods a namespaceSelector takes in.
  void TopologyChanged();
  void PodArrived(const PlacedPod& pod);
  void PodLeft(const PlacedPod& pod);
  void ClaimChanged(std::string_view path);
  void VolumeFreed();
  void StorageClassChanged();

 private:
  struct OlderFirst {
    bool operator()(const Object* a, const Object* b) const;
  };

  struct Group {
    Group(std::string group_key, core::v1::Pod shared_demands, std::vector<PodClaim> shared_claims);

    const std::string key;
    const core::v1::Pod demands;
    const PodInfo info;
    const std::vector<PodClaim> claims;
    uint64_t serial = 0;
    unsigned blockers = 0;
    std::string message;
    int nodes_in_message = 0;
    // The nodes that might do since one of its pods was last turned down. Nothing if they are not kept track of.
    std::optional<std::set<std::string>> prospects;
    Buckets events;  // That it waits for.
    std::set<const Object*, OlderFirst> asleep;
    int awake = 0;
  };

  std::vector<Group*> GroupsWaitingFor(const Buckets& events) const;
  void WakeNext(Group& group);
  void Wake(const Buckets& events);
  void WakeIfNodeMightDo(std::string_view event, const NodeInfo& node);
  bool MightDo(const NodeInfo& node, const Group& group) const;

  const ClusterState& state_;
  ActiveQueue& active_;
  uint64_t groups_made_ = 0;
  std::map<std::string, Group> groups_;
  std::unordered_map<const Object*, Group*> members_;
  BucketIndex<Group> by_event_;
};

}  // namespace skiff::controllers::scheduler
