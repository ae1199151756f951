#pragma once

#include <absl/container/btree_map.h>

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "controllers/runner/cache.h"
#include "controllers/scheduler/framework/node_info.h"
#include "controllers/scheduling/volume_index.h"

namespace skiff::controllers::scheduler {

// The cluster as the scheduler sees it: the cache, and with it the bindings that are still being written. Every total
// is kept up as pods come and go, so no question here walks the pods.
class ClusterState {
 public:
  using Nodes = std::map<std::string, NodeInfo, std::less<>>;
  using NodesByName = std::map<std::string_view, const NodeInfo*>;

  struct PodCount {
    int all = 0;
    int staying = 0;  // Not terminating.
  };
  using PodsByNode = absl::btree_map<const NodeInfo*, PodCount>;
  using Visitor = std::function<void(const PodInfo&, const NodeInfo&, PodCount)>;

  explicit ClusterState(const Cache& cache) : cache_(cache) {}
  ClusterState(const ClusterState&) = delete;

  const Cache& cache() const { return cache_; }
  const VolumeIndex& volumes() const { return volumes_; }
  VolumeIndex& volumes() { return volumes_; }

  // Those that do not exist too.
  const Nodes& nodes() const { return nodes_; }
  const NodesByName& existing_nodes() const { return existing_nodes_; }
  int node_count() const { return static_cast<int>(existing_nodes_.size()); }
  // At least those that have the label.
  const NodesByName& NodesLabelled(std::string_view key, std::string_view value) const;
  // Null unless it exists.
  const NodeInfo* FindNode(std::string_view name) const;
  void SetNode(core::v1::Node node);
  void RemoveNode(std::string_view name);

  // The same one for as long as anybody holds it, which must not be longer than this state lasts.
  std::shared_ptr<const PodInfo> InfoOf(const Object& pod);
  // Null if it is on no node.
  const PlacedPod* FindPod(const Object& pod) const;
  void AddPod(PlacedPod pod);
  // Returns what it was, if anything.
  std::optional<PlacedPod> RemovePod(const Object& pod);

  // These leave out nominated pods. The visits pass over nodes that do not exist, and come in no fixed order.
  void VisitPodsMatching(const PodSelector& selector, const Visitor& visit) const;
  // At least those with an affinity term that matches the pod.
  void VisitPodsWithTermsFor(const PodIdentity& pod, const Visitor& visit) const;
  const PodsByNode& PodsOfController(const std::string& uid) const;
  int UsersOfClaim(const std::string& path) const;

 private:
  void Tally(const PlacedPod& pod, const NodeInfo& node, int sign);
  void Visit(const PodInfo& info, const Visitor& visit) const;
  void Unlist(const Nodes::value_type& node);
  void DropIfUnused(Nodes::iterator node);

  const Cache& cache_;
  VolumeIndex volumes_;
  std::unordered_map<std::string, std::weak_ptr<const PodInfo>> infos_;  // By PodInfoFields.
  Nodes nodes_;
  NodesByName existing_nodes_;
  std::unordered_map<Bucket, NodesByName> nodes_by_label_;
  std::unordered_map<const Object*, PlacedPod> pods_;
  std::unordered_map<const PodInfo*, PodsByNode> by_info_;
  std::unordered_map<std::string, PodsByNode> by_controller_;
  std::unordered_map<std::string, int> claim_users_;
  BucketIndex<const PodInfo> by_labels_;
  BucketIndex<const PodInfo> by_terms_;
};

}  // namespace skiff::controllers::scheduler
