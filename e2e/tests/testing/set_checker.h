#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "client/client.h"
#include "proto/apps/v1/sets.pb.h"
#include "proto/core/v1/node.pb.h"

namespace skiff::e2e {

// Follows every write in a cluster whose controllers run in lockstep, and checks each against the state before it.
// It shares no code with the controllers, and knows of no way to choose nodes but nodeSelector.
//
//   ordinal       no two live pods of a StatefulSet have one hostname. One that was deleted by force may still be live
//   order         under OrderedReady, no pod is created before those below it are available
//   node          no node gets a second live pod of a DaemonSet, except as maxSurge allows
//   availability  no available pod that is still wanted is deleted, except as the update strategy allows
class SetChecker {
 public:
  explicit SetChecker(client::Client& client);

  // Checks the writes since the last call. Each violation begins with the name of the promise.
  const std::vector<std::string>& Violations();
  // What keeps the cluster from being at rest with every rollout complete. Empty if nothing does.
  std::vector<std::string> Unconverged();

 private:
  struct SeenPod {
    std::string name;
    std::string owner;
    std::string place;  // Its hostname in a StatefulSet, and its node in a DaemonSet.
    std::string image;
    int64_t arrival = 0;      // The revision that created it.
    int64_t ready_since = 0;  // In seconds since the epoch; 0 if it is not ready.
    bool live = false;
    bool terminating = false;
  };

  void SeePod(const client::WatchEvent& event);
  void CheckCreation(const SeenPod& pod, const apps::v1::StatefulSet& set);
  void CheckCreation(const SeenPod& pod, const apps::v1::DaemonSet& set);
  void CheckDeletion(const SeenPod& pod, const apps::v1::StatefulSet& set);
  void CheckDeletion(const SeenPod& pod, const apps::v1::DaemonSet& set);
  template <typename Set>
  void FindUnconverged(const Set& set, std::vector<std::string>& faults) const;

  // The hostnames or nodes that should have a pod, in order.
  static std::vector<std::string> PlacesOf(const apps::v1::StatefulSet& set);
  std::vector<std::string> PlacesOf(const apps::v1::DaemonSet& set) const;
  std::vector<const SeenPod*> LivePods(const std::string& owner, const std::string& place) const;
  bool IsAvailable(const SeenPod& pod, int min_ready_seconds) const;
  template <typename Set>
  bool IsServed(const Set& set, const std::string& place) const;

  std::unique_ptr<client::Watch> watch_;
  int64_t now_ = 0;  // By the timestamps of the write that is being checked.
  // By UID.
  std::map<std::string, apps::v1::StatefulSet> stateful_sets_;
  std::map<std::string, apps::v1::DaemonSet> daemon_sets_;
  std::map<std::string, core::v1::Node> nodes_;
  std::map<std::string, SeenPod> pods_;
  std::vector<std::string> violations_;
};

}  // namespace skiff::e2e
