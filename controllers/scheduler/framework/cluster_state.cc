#include "controllers/scheduler/framework/cluster_state.h"

#include <algorithm>
#include <utility>

#include "api/conditions.h"

namespace skiff::controllers::scheduler {
namespace {

// Keeps no entry that counts no pod.
template <typename Group>
void TallyIn(std::unordered_map<Group, ClusterState::PodsByNode>& groups, const Group& group, const PlacedPod& pod,
             const NodeInfo& node, int sign) {
  ClusterState::PodsByNode& by_node = groups[group];
  ClusterState::PodCount& count = by_node[&node];
  count.all += sign;
  if (!pod.terminating) count.staying += sign;
  if (count.all == 0) by_node.erase(&node);
  if (by_node.empty()) groups.erase(group);
}

}  // namespace

const NodeInfo* ClusterState::FindNode(std::string_view name) const {
  const auto found = nodes_.find(name);
  return found != nodes_.end() && found->second.exists ? &found->second : nullptr;
}

const ClusterState::NodesByName& ClusterState::NodesLabelled(std::string_view key, std::string_view value) const {
  static const NodesByName none;
  const auto found = nodes_by_label_.find(BucketOf({key, value}));
  return found == nodes_by_label_.end() ? none : found->second;
}

void ClusterState::SetNode(core::v1::Node node) {
  const auto entry = nodes_.try_emplace(node.metadata().name()).first;
  NodeInfo& info = entry->second;
  if (std::exchange(info.exists, true)) Unlist(*entry);
  info.ready = api::Holds(node.status().conditions(), "Ready");
  info.allocatable = api::ResourceList(node.status().allocatable());
  info.common_allocatable = CommonResources::Of(info.allocatable);
  node.clear_status();
  info.node = std::move(node);
  existing_nodes_.emplace(entry->first, &info);
  for (const auto& [key, value] : info.node.metadata().labels())
    nodes_by_label_[BucketOf({key, value})].emplace(entry->first, &info);
}

void ClusterState::RemoveNode(std::string_view name) {
  const auto found = nodes_.find(name);
  found->second.exists = false;
  Unlist(*found);
  DropIfUnused(found);
}

void ClusterState::Unlist(const Nodes::value_type& node) {
  existing_nodes_.erase(node.first);
  for (const auto& [key, value] : node.second.node.metadata().labels()) {
    const Bucket label = BucketOf({key, value});
    nodes_by_label_[label].erase(node.first);
    if (nodes_by_label_[label].empty()) nodes_by_label_.erase(label);
  }
}

std::shared_ptr<const PodInfo> ClusterState::InfoOf(const Object& pod) {
  auto& entry = *infos_.try_emplace(PodInfoFields(pod)).first;
  if (std::shared_ptr<const PodInfo> known = entry.second.lock()) return known;
  const auto release = [this, fields = &entry.first](const PodInfo* info) {
    delete info;
    infos_.erase(infos_.find(*fields));
  };
  std::shared_ptr<const PodInfo> info(new PodInfo(api::Decode<core::v1::Pod>(entry.first)), release);
  entry.second = info;
  return info;
}

const PlacedPod* ClusterState::FindPod(const Object& pod) const {
  const auto found = pods_.find(&pod);
  return found == pods_.end() ? nullptr : &found->second;
}

void ClusterState::AddPod(PlacedPod pod) {
  const Object* object = pod.object;
  const PlacedPod& placed = pods_.emplace(object, std::move(pod)).first->second;
  const PodInfo& info = *placed.info;
  NodeInfo& node = nodes_[placed.node];
  if (placed.nominated) {
    node.nominated.insert(&placed);
    return;
  }
  if (!by_info_.contains(&info)) {
    by_labels_.Add(info.identity.buckets, &info);
    by_terms_.Add(info.term_buckets, &info);
  }
  Tally(placed, node, 1);
  node.pods.emplace(info.priority, &placed);
  node.common_requested = CommonResources::Of(node.requested += info.requests);
  for (const core::v1::ContainerPort& port : info.host_ports) node.host_ports.emplace(port.host_port(), &port);
}

std::optional<PlacedPod> ClusterState::RemovePod(const Object& pod) {
  auto removed = pods_.extract(&pod);
  if (!removed) return std::nullopt;
  PlacedPod& placed = removed.mapped();
  const PodInfo& info = *placed.info;
  const auto entry = nodes_.find(placed.node);
  NodeInfo& node = entry->second;
  if (placed.nominated) {
    node.nominated.erase(&placed);
  } else {
    for (const core::v1::ContainerPort& port : info.host_ports) {
      const auto [first, last] = node.host_ports.equal_range(port.host_port());
      node.host_ports.erase(std::find_if(first, last, [&](const auto& used) { return used.second == &port; }));
    }
    node.common_requested = CommonResources::Of(node.requested -= info.requests);
    node.pods.erase({info.priority, &placed});
    Tally(placed, node, -1);
    if (!by_info_.contains(&info)) {
      by_labels_.Remove(info.identity.buckets, &info);
      by_terms_.Remove(info.term_buckets, &info);
    }
  }
  DropIfUnused(entry);
  return std::move(placed);
}

void ClusterState::VisitPodsMatching(const PodSelector& selector, const Visitor& visit) const {
  for (const PodInfo* info : by_labels_.Find(selector.buckets())) {
    if (selector.Matches(info->identity, cache_)) Visit(*info, visit);
  }
}

void ClusterState::VisitPodsWithTermsFor(const PodIdentity& pod, const Visitor& visit) const {
  for (const PodInfo* info : by_terms_.Find(pod.buckets)) Visit(*info, visit);
}

const ClusterState::PodsByNode& ClusterState::PodsOfController(const std::string& uid) const {
  static const PodsByNode none;
  const auto found = by_controller_.find(uid);
  return found == by_controller_.end() ? none : found->second;
}

int ClusterState::UsersOfClaim(const std::string& path) const {
  const auto found = claim_users_.find(path);
  return found == claim_users_.end() ? 0 : found->second;
}

void ClusterState::Tally(const PlacedPod& pod, const NodeInfo& node, int sign) {
  TallyIn(by_info_, pod.info.get(), pod, node, sign);
  if (!pod.info->controller_uid.empty()) TallyIn(by_controller_, pod.info->controller_uid, pod, node, sign);
  for (const std::string& path : pod.info->claim_paths) {
    if ((claim_users_[path] += sign) == 0) claim_users_.erase(path);
  }
}

void ClusterState::Visit(const PodInfo& info, const Visitor& visit) const {
  for (const auto& [node, count] : by_info_.at(&info)) {
    if (node->exists) visit(info, *node, count);
  }
}

void ClusterState::DropIfUnused(Nodes::iterator node) {
  if (!node->second.exists && node->second.pods.empty() && node->second.nominated.empty()) nodes_.erase(node);
}

}  // namespace skiff::controllers::scheduler
