#include "controllers/scheduler/waiting_pods.h"

#include <tuple>
#include <utility>

#include "controllers/scheduler/framework/plugins/node_affinity.h"

namespace skiff::controllers::scheduler {
namespace {

// Each event is a bucket of one of these and what it happened to.
constexpr std::string_view kNodeEvent = "node";
constexpr std::string_view kRoomEvent = "room";
constexpr std::string_view kOwnNodeEvent = "own node";
constexpr std::string_view kOwnRoomEvent = "room on own node";
constexpr std::string_view kTopologyEvent = "topology";
constexpr std::string_view kPodEvent = "pod";
constexpr std::string_view kAvoidingPodEvent = "pod with anti-affinity";
constexpr std::string_view kClaimEvent = "claim";
constexpr std::string_view kVolumeEvent = "volume";
constexpr std::string_view kStorageClassEvent = "storage class";

void AddEvents(Buckets& events, std::string_view event, const Buckets& subjects) {
  for (const Bucket subject : subjects) events.push_back(subject ^ BucketOf({event}));
}

Buckets EventsAbout(std::string_view event, const Buckets& subjects) {
  Buckets events;
  AddEvents(events, event, subjects);
  return events;
}

// A label that each term of the required node affinity demands. Empty unless all do.
Buckets BucketsOfNodeAffinity(const core::v1::PodSpec& spec, const ClusterState& state) {
  const core::v1::NodeSelector& required =
      spec.affinity().node_affinity().required_during_scheduling_ignored_during_execution();
  Buckets buckets;
  for (const core::v1::NodeSelectorTerm& term : required.node_selector_terms()) {
    const auto rarest = std::ranges::min_element(term.match_expressions(), {}, [&](const auto& requirement) {
      if (requirement.operator_() != "In") return SIZE_MAX;
      size_t nodes = 0;
      for (const std::string& value : requirement.values())
        nodes += state.NodesLabelled(requirement.key(), value).size();
      return nodes;
    });
    if (rarest == term.match_expressions().end() || rarest->operator_() != "In") return {};
    for (const std::string& value : rarest->values()) buckets.push_back(BucketOf({rarest->key(), value}));
  }
  return buckets;
}

// A pod shares one with each node that it could have.
Buckets BucketsOfWantedNodes(const core::v1::PodSpec& spec, const ClusterState& state) {
  Buckets buckets;
  if (const auto names = NamedNodes(spec)) {
    for (const std::string_view name : *names) buckets.push_back(BucketOf({name}));
  } else if (const auto& labels = spec.node_selector(); !labels.empty()) {
    const auto label = std::ranges::min_element(labels, {}, [&](const auto& entry) {
      return std::pair(state.NodesLabelled(entry.first, entry.second).size(), std::string_view(entry.first));
    });
    buckets.push_back(BucketOf({label->first, label->second}));
  } else {
    buckets = BucketsOfNodeAffinity(spec, state);
    if (buckets.empty()) buckets.push_back(BucketOf({}));
  }
  return buckets;
}

Buckets BucketsOfNode(const NodeInfo& node) {
  Buckets buckets = {BucketOf({}), BucketOf({node.name()})};
  for (const auto& [key, value] : node.node.metadata().labels()) buckets.push_back(BucketOf({key, value}));
  return buckets;
}

bool ConcernsClaims(unsigned blockers) { return (blockers & (kPodClaims | kVolumeSupply)) != 0; }

// A pod with only those demands that may have had a part in the rejection. Leaving out the rest lets the pods of a
// StatefulSet or an indexed Job, whose labels and claims differ, share a group.
core::v1::Pod RejectedDemands(const IncomingPod& incoming, unsigned blockers) {
  const core::v1::PodSpec& from = incoming.spec();
  core::v1::Pod pod;
  core::v1::PodSpec& spec = *pod.mutable_spec();
  spec.set_priority(from.priority());
  spec.set_preemption_policy(from.preemption_policy());
  *spec.mutable_tolerations() = from.tolerations();
  *spec.mutable_node_selector() = from.node_selector();
  *spec.mutable_affinity() = from.affinity();
  *spec.mutable_topology_spread_constraints() = from.topology_spread_constraints();
  core::v1::Container& container = *spec.add_containers();
  *container.mutable_resources()->mutable_requests() = incoming.info.requests.ToMap();
  for (const core::v1::ContainerPort& port : incoming.info.host_ports) *container.add_ports() = port;
  pod.mutable_metadata()->set_namespace_(incoming.info.identity.namespace_name);
  if (blockers & kPodTopology) *pod.mutable_metadata()->mutable_labels() = incoming.info.identity.labels;
  if (!ConcernsClaims(blockers)) return pod;
  for (const PodClaim& claim : incoming.claims) {
    spec.add_volumes()->mutable_volume_source()->mutable_persistent_volume_claim()->set_claim_name(claim.name);
    if (claim.ephemeral) pod.mutable_metadata()->set_uid(incoming.pod.metadata().uid());
  }
  return pod;
}

std::string GroupKeyOf(unsigned blockers, const core::v1::Pod& demands) {
  return fmt::format("{} {}", blockers, api::Encode(demands));
}

void AddTopologyEvents(Buckets& events, const IncomingPod& incoming) {
  events.push_back(BucketOf({kTopologyEvent}));
  AddEvents(events, kAvoidingPodEvent, incoming.info.identity.buckets);
  for (const auto* terms : {&incoming.info.required_affinity, &incoming.info.required_anti_affinity}) {
    for (const AffinityTerm& term : *terms) AddEvents(events, kPodEvent, term.selector.buckets());
  }
  for (const core::v1::TopologySpreadConstraint& constraint : incoming.spec().topology_spread_constraints()) {
    if (constraint.when_unsatisfiable() != "DoNotSchedule") continue;
    AddEvents(events, kPodEvent, PodSelector(constraint, incoming.info.identity).buckets());
  }
}

Buckets EventsThatMayHelp(const IncomingPod& incoming, const Decision& decision, unsigned blockers,
                          const ClusterState& state) {
  Buckets events;
  if (blockers & kNodeItself) AddEvents(events, kNodeEvent, BucketsOfWantedNodes(incoming.spec(), state));
  if (blockers & kRoomOnNode) AddEvents(events, kRoomEvent, BucketsOfWantedNodes(incoming.spec(), state));
  if (blockers & kPodTopology) AddTopologyEvents(events, incoming);
  if (blockers & kVolumeSupply) events.push_back(BucketOf({kVolumeEvent}));
  if (ConcernsClaims(blockers)) {
    events.push_back(BucketOf({kStorageClassEvent}));
    for (const PodClaim& claim : incoming.claims) {
      events.push_back(BucketOf({kClaimEvent, PathOf(incoming.info.identity.namespace_name, claim.name)}));
    }
  }
  if (decision.node != nullptr) events.push_back(BucketOf({kOwnNodeEvent, decision.node->name()}));
  if (const NodeInfo* nominated = decision.preemption.node) {
    events.push_back(BucketOf({kOwnNodeEvent, nominated->name()}));
    events.push_back(BucketOf({kOwnRoomEvent, nominated->name()}));
  }
  return events;
}

}  // namespace

bool WaitingPods::OlderFirst::operator()(const Object* a, const Object* b) const {
  return std::tie(a->created, a->namespace_name, a->name) < std::tie(b->created, b->namespace_name, b->name);
}

WaitingPods::Group::Group(std::string group_key, core::v1::Pod shared_demands, std::vector<PodClaim> shared_claims)
    : key(std::move(group_key)), demands(std::move(shared_demands)), info(demands), claims(std::move(shared_claims)) {}

void WaitingPods::Add(const Object& pod, const IncomingPod& incoming, const Decision& decision) {
  const unsigned blockers = decision.node != nullptr ? unsigned{kPodClaims} : decision.blockers;
  core::v1::Pod demands = RejectedDemands(incoming, blockers);
  // One that has a node in view is like no other.
  if (const NodeInfo* own = decision.node != nullptr ? decision.node : decision.preemption.node) {
    demands.mutable_metadata()->set_uid(std::string(pod.uid));
    demands.mutable_spec()->set_node_name(own->name());
  }
  const std::string key = GroupKeyOf(blockers, demands);
  const bool by_nodes_alone = (blockers & ~(kNodeItself | kRoomOnNode)) == 0 && demands.spec().node_name().empty();
  if (const auto member = members_.find(&pod); member != members_.end() && member->second->key != key) Remove(pod);
  std::vector<PodClaim> claims = ConcernsClaims(blockers) ? incoming.claims : std::vector<PodClaim>();
  const auto [entry, added] = groups_.try_emplace(key, key, std::move(demands), std::move(claims));
  Group& group = entry->second;
  if (added) {
    group.serial = ++groups_made_;
    group.blockers = blockers;
    group.events = EventsThatMayHelp(incoming, decision, blockers, state_);
    by_event_.Add(group.events, &group);
  }
  if (by_nodes_alone) group.prospects.emplace();
  if (std::exchange(group.message, decision.message) != decision.message) group.nodes_in_message = state_.node_count();
  const bool joins = members_.emplace(&pod, &group).second;
  if (group.asleep.insert(&pod).second && !joins) --group.awake;
}

void WaitingPods::Remove(const Object& pod) {
  const auto member = members_.extract(&pod);
  if (!member) return;
  Group& group = *member.mapped();
  if (group.asleep.erase(&pod) == 0) {
    --group.awake;
    // Two for one, so that a run of successes soon has enough bindings under way to share syncs.
    WakeNext(group);
    WakeNext(group);
  }
  if (group.awake > 0 || !group.asleep.empty()) return;
  by_event_.Remove(group.events, &group);
  groups_.erase(groups_.find(group.key));
}

std::optional<WaitingPods::Prospects> WaitingPods::ProspectsOf(const Object& pod, const IncomingPod& incoming) const {
  if (groups_.empty()) return std::nullopt;
  const core::v1::Pod demands = RejectedDemands(incoming, kNodeItself);
  for (const unsigned blockers : {unsigned{kNodeItself | kRoomOnNode}, unsigned{kNodeItself}}) {
    const auto found = groups_.find(GroupKeyOf(blockers, demands));
    if (found == groups_.end()) continue;
    const Group& group = found->second;
    // A pod's first message counts all the nodes that there are.
    if (!group.prospects || (!members_.contains(&pod) && group.nodes_in_message != state_.node_count())) continue;
    Prospects prospects{.blockers = blockers, .message = group.message};
    for (const std::string& name : *group.prospects) {
      if (const NodeInfo* node = state_.FindNode(name)) prospects.nodes.emplace(node->name(), node);
    }
    return prospects;
  }
  return std::nullopt;
}

void WaitingPods::NodeChanged(std::string_view name) {
  Wake({BucketOf({kOwnNodeEvent, name})});
  if (const NodeInfo* node = state_.FindNode(name)) WakeIfNodeMightDo(kNodeEvent, *node);
}

void WaitingPods::TopologyChanged() { Wake({BucketOf({kTopologyEvent})}); }

void WaitingPods::PodArrived(const PlacedPod& pod) {
  if (!groups_.empty()) Wake(EventsAbout(kPodEvent, pod.info->identity.buckets));
}

void WaitingPods::PodLeft(const PlacedPod& pod) {
  if (groups_.empty()) return;
  Buckets events = EventsAbout(kPodEvent, pod.info->identity.buckets);
  for (const AffinityTerm& term : pod.info->required_anti_affinity) {
    AddEvents(events, kAvoidingPodEvent, term.selector.buckets());
  }
  for (const std::string& path : pod.info->claim_paths) events.push_back(BucketOf({kClaimEvent, path}));
  if (!pod.nominated) events.push_back(BucketOf({kOwnRoomEvent, pod.node}));
  Wake(events);
  if (const NodeInfo* node = state_.FindNode(pod.node)) WakeIfNodeMightDo(kRoomEvent, *node);
}

void WaitingPods::ClaimChanged(std::string_view path) { Wake({BucketOf({kClaimEvent, path})}); }

void WaitingPods::VolumeFreed() { Wake({BucketOf({kVolumeEvent})}); }

void WaitingPods::StorageClassChanged() { Wake({BucketOf({kStorageClassEvent})}); }

std::vector<WaitingPods::Group*> WaitingPods::GroupsWaitingFor(const Buckets& events) const {
  std::vector<Group*> groups = by_event_.Find(events);
  std::ranges::sort(groups, {}, &Group::serial);
  return groups;
}

void WaitingPods::WakeNext(Group& group) {
  if (group.asleep.empty()) return;
  active_.Add(*group.asleep.extract(group.asleep.begin()).value());
  ++group.awake;
}

// A pod that is awake has yet to be tried, so it will see this change too.
void WaitingPods::Wake(const Buckets& events) {
  for (Group* group : GroupsWaitingFor(events)) {
    if (group->awake == 0) WakeNext(*group);
  }
}

void WaitingPods::WakeIfNodeMightDo(std::string_view event, const NodeInfo& node) {
  if (groups_.empty()) return;
  for (Group* group : GroupsWaitingFor(EventsAbout(event, BucketsOfNode(node)))) {
    if ((group->awake > 0 && !group->prospects) || !MightDo(node, *group)) continue;
    if (group->prospects && std::ssize(*group->prospects) == kNodesAlwaysSearched) group->prospects.reset();
    if (group->prospects) group->prospects->insert(node.name());
    if (group->awake == 0) WakeNext(*group);
  }
}

// A new kind of objection counts too, since the group does not yet wait for the end of it.
bool WaitingPods::MightDo(const NodeInfo& node, const Group& group) const {
  const auto exceeds = [&](std::string_view name) {
    return node.allocatable.Get(name) < group.info.requests.Get(name);
  };
  if ((group.blockers & kRoomOnNode) != 0 && (exceeds("cpu") || exceeds("memory"))) return false;
  const IncomingPod incoming{group.demands, group.info, group.claims};
  const std::optional<Rejection> rejection =
      Filters(incoming, state_, Filters::Scope::kWithoutPodTopology).CheckNode(node);
  return !rejection || (rejection->blocker & group.blockers) == 0 ||
         (rejection->resolvable && MayPreempt(group.demands.spec()) && node.HasPodBelow(group.info.priority));
}

}  // namespace skiff::controllers::scheduler
