#include "controllers/node/controller.h"

#include <algorithm>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <utility>

#include "api/conditions.h"
#include "api/sim/nodes.h"
#include "api/sim/simulation.h"
#include "api/wire.h"
#include "base/text.h"
#include "controllers/node/address_pool.h"
#include "controllers/node/load_balancers.h"
#include "controllers/node/node_status.h"
#include "controllers/node/plan.h"
#include "proto/core/v1/config.pb.h"
#include "proto/core/v1/namespace.pb.h"
#include "proto/core/v1/service.pb.h"
#include "proto/networking/v1/networking.pb.h"

namespace skiff::controllers {
namespace {

// Errs towards yes, which costs only a closer look.
bool MayEndByItself(const Object& pod) {
  return std::ranges::any_of(pod.owners, [](const Owner& owner) { return owner.kind == "Job"; }) ||
         api::wire::Find(SpecBytes(pod), core::v1::PodSpec::kActiveDeadlineSecondsFieldNumber).number != 0 ||
         pod.meta().bytes().find(api::kHelmHookAnnotation) != std::string_view::npos;
}

// Empty if it has none, or if there is no pod.
std::string_view PodAddressOf(const Object* pod) {
  if (pod == nullptr) return "";
  return api::wire::Dig(*pod->bytes, {core::v1::Pod::kStatusFieldNumber, core::v1::PodStatus::kPodIpFieldNumber});
}

// An empty one for no object.
core::v1::Node DecodeNodeOrNone(const Object* node) {
  return node != nullptr ? node->Decode<core::v1::Node>() : core::v1::Node();
}

// Empty if the namespace is gone.
api::StringMap SimulationDefaultsIn(const Object* namespace_object) {
  api::StringMap defaults;
  if (namespace_object == nullptr) return defaults;
  const meta::v1::ObjectMeta metadata = namespace_object->meta().Decode();
  for (const auto& annotation : metadata.annotations()) {
    if (annotation.first.starts_with(api::kSimulationPrefix)) defaults.insert(annotation);
  }
  return defaults;
}

bool AreSameDefaults(const api::StringMap& a, const api::StringMap& b) {
  return a.size() == b.size() && std::all_of(a.begin(), a.end(), [&](const auto& entry) {
           return b.contains(entry.first) && b.at(entry.first) == entry.second;
         });
}

// Plays the kubelet of every simulated node, and the cloud's load balancers.
class SimulatedNodes final : public Controller {
 public:
  explicit SimulatedNodes(const Context& context)
      : cache_(context.cache),
        queue_(context.queue),
        numbered_nodes_(context.options.nodes),
        jobs_end_(Contains(context.options.controllers, "job")),
        load_balancers_(context) {
    for (int number = 1; number <= numbered_nodes_; ++number)
      queue_.Add(KeyFor<core::v1::Node>("", NumberedNodeName(number)));
  }

  void Notice(const Delta& delta) override {
    const Object& object = delta.object();
    if (object.Is<core::v1::Pod>()) return NoticePod(delta);
    if (object.Is<core::v1::Node>()) return NoticeNode(delta);
    if (object.Is<core::v1::Namespace>()) return NoticeNamespace(delta);
    if (object.Is<core::v1::ConfigMap>() || object.Is<core::v1::Secret>()) return NoticeConfig(object.key());
    if (object.Is<core::v1::Service>() || object.Is<networking::v1::Ingress>()) load_balancers_.Notice(delta);
  }

  Plan Reconcile(const Key& key, Time now) override {
    if (key.resource == &api::ResourceOf<core::v1::Pod>()) return ReconcilePod(key, now);
    if (key.resource == &api::ResourceOf<core::v1::Node>()) return ReconcileNode(key, now);
    return load_balancers_.Reconcile(key);
  }

 private:
  // Most pods are ready and will simply stay so, or have ended.
  bool IsAtRest(const Object& pod) const {
    if (pod.terminating) return false;
    if (pod.pod.phase == Phase::kFinished) return true;
    return pod.pod.ready && !pod.pod.scripted && !defaults_.contains(pod.namespace_name) && !MayEndByItself(pod) &&
           api::wire::Find(SpecBytes(pod), core::v1::PodSpec::kReadinessGatesFieldNumber).number == 0;
  }

  void NoticePod(const Delta& delta) {
    const Object& pod = delta.object();
    const std::string_view node = NodeNameOf(pod);
    pod_addresses_.Notice(PodAddressOf(delta.before), PodAddressOf(delta.after));
    RetryResizesOn(node);
    if (delta.after == nullptr) {
      if (Forget(pod.key())) queue_.Schedule(pod.key(), std::nullopt);
    } else if (up_.contains(node)) {
      if (!IsAtRest(pod) || (delta.before != nullptr && SpecBytes(*delta.before) != SpecBytes(pod)))
        queue_.Add(pod.key());
    }
  }

  void NoticeNode(const Delta& delta) {
    const Key key = delta.object().key();
    const std::string name(key.name());
    const bool numbered = NodeNumber(name, numbered_nodes_).has_value();
    const core::v1::Node node = DecodeNodeOrNone(delta.after);
    const bool simulated = api::IsSimulatedNode(node.metadata());
    if (numbered || simulated) queue_.Add(key);
    RetryResizesOn(name);

    const std::string_view address = NodeAddressOf(node);
    node_addresses_.Notice(NodeAddressOf(DecodeNodeOrNone(delta.before)), address);

    if (!simulated || api::IsNodeDown(node.metadata()) || address.empty() ||
        !api::Holds(node.status().conditions(), "Ready")) {
      up_.erase(name);
    } else if (up_.insert_or_assign(name, std::string(address)).second && !delta.in_initial_list) {
      // While it was not up, a pod that is ready may have been given another image.
      for (const Object* pod : cache_.PodsOn(name)) queue_.Add(pod->key());
    }
  }

  void NoticeNamespace(const Delta& delta) {
    const std::string name(delta.object().name);
    api::StringMap defaults = SimulationDefaultsIn(delta.after);
    if (AreSameDefaults(defaults, SimulationDefaultsIn(delta.before))) return;
    defaults_.erase(name);
    if (!defaults.empty()) defaults_.emplace(name, std::move(defaults));
    for (const Object* pod : cache_.List<core::v1::Pod>(name)) queue_.Add(pod->key());
  }

  void NoticeConfig(const Key& source) {
    for (auto at = waiting_.lower_bound({source, KeyFor<core::v1::Pod>(source.namespace_name(), "")});
         at != waiting_.end() && at->first == source; ++at) {
      queue_.Add(at->second);
    }
  }

  void RetryResizesOn(std::string_view node) {
    const auto found = deferred_.find(node);
    if (found == deferred_.end()) return;
    for (const Key& pod : found->second) queue_.Add(pod);
    deferred_.erase(found);
  }

  kubelet::NodeRoom RoomFor(const Object& pod, const std::string& node) const {
    kubelet::NodeRoom room{
        api::ResourceList(DecodeNodeOrNone(cache_.Find(KeyFor<core::v1::Node>("", node))).status().allocatable())};
    for (const Object* other : cache_.PodsOn(node)) {
      if (other != &pod && other->pod.phase != Phase::kFinished)
        room.allocated_to_others += kubelet::AllocatedRequests(other->Decode<core::v1::Pod>());
    }
    return room;
  }

  Plan ReconcileNode(const Key& key, Time now) {
    const std::optional<int> number = NodeNumber(key.name(), numbered_nodes_);
    const Object* object = cache_.Find(key);
    if (object == nullptr && !number) return {};
    const core::v1::Node node = DecodeNodeOrNone(object);
    NodeIdentity identity{number};
    if (NodeAddressOf(node).empty())
      identity.address = number ? kNumberedNodeAddresses.At(*number - 1) : node_addresses_.Next();
    return PlanSimulatedNode(object != nullptr ? &node : nullptr, identity, now);
  }

  Plan ReconcilePod(const Key& key, Time now) {
    PodMemory memory = Forget(key).value_or(PodMemory());
    const Object* object = cache_.Find(key);
    const auto node = object != nullptr ? up_.find(NodeNameOf(*object)) : up_.end();
    if (node == up_.end()) return {};

    const auto pod = object->Decode<core::v1::Pod>();
    PodSurroundings surroundings{.host_ip = node->second, .jobs_end = jobs_end_};
    if (pod.status().pod_ip().empty()) surroundings.pod_ip = pod_addresses_.Next();
    if (const auto found = defaults_.find(key.namespace_name()); found != defaults_.end())
      surroundings.defaults = found->second;
    if (object->pod.phase == Phase::kPending) surroundings.missing = FindMissingConfig(cache_, pod);
    if (kubelet::AwaitsResize(pod)) surroundings.room = RoomFor(*object, node->first);
    Plan plan = PlanSimulatedPod(pod, surroundings, memory, now);

    if (std::exchange(memory.awaits_room, false)) deferred_[node->first].insert(key);
    for (const Key& source : memory.awaited) waiting_.emplace(source, key);
    if (plan.again_at || !memory.awaited.empty()) memories_.emplace(key, std::move(memory));
    return plan;
  }

  // Returns what was remembered of the pod.
  std::optional<PodMemory> Forget(const Key& pod) {
    auto held = memories_.extract(pod);
    if (!held) return std::nullopt;
    for (const Key& source : std::exchange(held.mapped().awaited, {})) waiting_.erase({source, pod});
    return std::move(held.mapped());
  }

  const Cache& cache_;
  WorkQueue& queue_;
  const int numbered_nodes_;
  const bool jobs_end_;
  SimulatedLoadBalancers load_balancers_;
  AddressPool node_addresses_{kAddedNodeAddresses};
  AddressPool pod_addresses_{kPodAddresses};
  std::map<std::string, std::string, std::less<>> up_;           // The nodes that run pods, and their addresses.
  std::map<std::string, api::StringMap, std::less<>> defaults_;  // Of the namespaces that have any.
  std::map<Key, PodMemory> memories_;                            // Of the pods that wait for something.
  std::set<std::pair<Key, Key>> waiting_;                        // A ConfigMap or Secret, and a pod that needs it.
  std::map<std::string, std::set<Key>, std::less<>> deferred_;   // By node, the pods whose resize waits for room.
};

}  // namespace

std::unique_ptr<Controller> MakeSimulatedNode(const Context& context) {
  return std::make_unique<SimulatedNodes>(context);
}

}  // namespace skiff::controllers
