#include "controllers/nodelifecycle/controller.h"

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>

#include "api/conditions.h"
#include "api/sim/nodes.h"
#include "controllers/nodelifecycle/node_plan.h"
#include "controllers/nodelifecycle/pod_plan.h"
#include "kubelet/container_node.h"
#include "proto/coordination/v1/lease.pb.h"

namespace skiff::controllers {
namespace nodelifecycle {
namespace {

constexpr std::string_view kNodeLeaseNamespace = "kube-node-lease";

struct NodeRecord {
  bool alive = false;  // It is one of skiff's own, and running.
  bool ready = false;
  std::string ready_condition;  // Encoded. A change to it is a heartbeat.
  NodeTrouble trouble;
  // When the last heartbeat, or the start of the silence, was seen. Nothing until the node is next reconciled.
  std::optional<Time> last_heartbeat;
};

NodeRecord RecordOf(const core::v1::Node& node, bool nodes_are_simulated) {
  NodeRecord record;
  record.alive = nodes_are_simulated && api::IsSimulatedNode(node.metadata())
                     ? !api::IsNodeDown(node.metadata())
                     : kubelet::IsContainerNode(node.status().node_info());
  if (const core::v1::NodeCondition* ready = api::FindCondition(node.status().conditions(), "Ready")) {
    record.ready = ready->status() == "True";
    record.ready_condition = ready->SerializeAsString();
    record.trouble.not_ready = !record.ready && !record.alive;  // One that is alive speaks for its pods itself.
  }
  for (const core::v1::Taint& taint : node.spec().taints()) {
    if (taint.effect() == kNoExecute) *record.trouble.no_execute.Add() = taint;
    if (taint.key() == "node.kubernetes.io/out-of-service") record.trouble.out_of_service = !record.ready;
  }
  return record;
}

// Does the work of Kubernetes' node lifecycle, taint eviction and pod garbage collection controllers. Its keys are
// nodes and pods. A node that is alive has no timer, and neither have its pods, so a healthy cluster costs nothing.
class NodeLifecycleController final : public Controller {
 public:
  explicit NodeLifecycleController(const Context& context)
      : cache_(context.cache), queue_(context.queue), nodes_are_simulated_(context.options.simulate_node) {}

  void Notice(const Delta& delta) override {
    const Object& object = delta.object();
    if (object.Is<core::v1::Pod>()) return NoticePod(delta);
    if (object.Is<core::v1::Node>()) return NoticeNode(delta);
    if (object.Is<coordination::v1::Lease>()) NoticeLease(delta);
  }

  Plan Reconcile(const Key& key, Time now) override {
    const Object* object = cache_.Find(key);
    if (object == nullptr) return {};
    return object->Is<core::v1::Pod>() ? ReconcilePod(*object, now) : ReconcileNode(*object, now);
  }

 private:
  void NoticePod(const Delta& delta) {
    const Object& pod = delta.object();
    const std::string_view node = NodeNameOf(pod);
    if (delta.after == nullptr) {
      if (histories_.erase(&pod) > 0) queue_.Schedule(pod.key(), std::nullopt);
    } else if (node.empty()) {
      if (pod.terminating) queue_.Add(pod.key());
    } else if (const NodeTrouble& trouble = TroubleOf(node); trouble.any()) {
      const bool turned_not_ready = delta.before != nullptr && delta.before->pod.ready && !pod.pod.ready;
      if (trouble.not_ready && turned_not_ready) histories_[&pod].marked_not_ready = true;
      queue_.Add(pod.key());
    }
  }

  void NoticeNode(const Delta& delta) {
    const Object& node = delta.object();
    const bool any_was_ready = ready_nodes_ > 0;
    NodeRecord before{.trouble = {.gone = true}};
    if (auto held = nodes_.extract(std::string(node.name))) before = std::move(held.mapped());
    if (before.ready) --ready_nodes_;
    if (delta.after != nullptr) {
      NodeRecord record = RecordOf(node.Decode<core::v1::Node>(), nodes_are_simulated_);
      if (!record.alive && record.ready_condition == before.ready_condition)
        record.last_heartbeat = before.last_heartbeat;
      if (record.ready) ++ready_nodes_;
      nodes_.emplace(node.name, std::move(record));
    }
    queue_.Add(node.key());

    const NodeTrouble& trouble = TroubleOf(node.name);
    const bool changed = trouble.gone != before.trouble.gone || trouble.not_ready != before.trouble.not_ready ||
                         trouble.out_of_service != before.trouble.out_of_service ||
                         (delta.before != nullptr && SpecBytes(*delta.before) != SpecBytes(node));
    if (changed && (trouble.any() || before.trouble.any()) && !delta.in_initial_list) {
      for (const Object* pod : cache_.PodsOn(node.name)) queue_.Add(pod->key());
    }
    if (any_was_ready != (ready_nodes_ > 0)) {
      for (const auto& [name, record] : nodes_) queue_.Add(KeyFor<core::v1::Node>("", name));
    }
  }

  void NoticeLease(const Delta& delta) {
    const Object& lease = delta.object();
    if (delta.after == nullptr || lease.namespace_name != kNodeLeaseNamespace) return;
    if (delta.before != nullptr && SpecBytes(*delta.before) == SpecBytes(lease)) return;
    const auto node = nodes_.find(lease.name);
    if (node == nodes_.end()) return;
    node->second.last_heartbeat.reset();
    queue_.Add(KeyFor<core::v1::Node>("", lease.name));
  }

  Plan ReconcileNode(const Object& node, Time now) {
    NodeRecord& record = nodes_.find(node.name)->second;
    if (!record.alive && !record.last_heartbeat) record.last_heartbeat = now;
    return PlanNode({node.Decode<core::v1::Node>(), record.last_heartbeat, ready_nodes_ > 0}, now);
  }

  Plan ReconcilePod(const Object& pod, Time now) {
    const NodeTrouble& trouble = TroubleOf(NodeNameOf(pod));
    if (trouble.any()) return PlanPod(pod.Decode<core::v1::Pod>(), trouble, histories_[&pod], now);
    histories_.erase(&pod);
    return {};
  }

  // A pod that is not bound has no node either.
  const NodeTrouble& TroubleOf(std::string_view node) const {
    static const NodeTrouble kGone{.gone = true};
    const auto found = nodes_.find(node);
    return found != nodes_.end() ? found->second.trouble : kGone;
  }

  const Cache& cache_;
  WorkQueue& queue_;
  const bool nodes_are_simulated_;
  std::map<std::string, NodeRecord, std::less<>> nodes_;
  int ready_nodes_ = 0;
  std::unordered_map<const Object*, PodHistory> histories_;  // Of the pods on troubled nodes.
};

}  // namespace
}  // namespace nodelifecycle

std::unique_ptr<Controller> MakeNodeLifecycleController(const Context& context) {
  return std::make_unique<nodelifecycle::NodeLifecycleController>(context);
}

}  // namespace skiff::controllers
