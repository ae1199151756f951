#include "containers/node_status_controller.h"

#include <sys/utsname.h>

#include <string>
#include <utility>

#include "api/object.h"
#include "api/quantity.h"
#include "base/kubernetes_version.h"
#include "base/log.h"
#include "containers/engine/runtime.h"
#include "containers/pod/references.h"
#include "kubelet/container_node.h"

namespace skiff::containers {
namespace {

// An engine gives a network 253 addresses at the least, and the gateway has one.
constexpr int kMaxPods = 250;

core::v1::NodeStatus DescribeMachine(std::string_view runtime_version) {
  core::v1::NodeStatus status;
  auto& capacity = *status.mutable_capacity();
  capacity["cpu"].set_text(api::MilliQuantity(MachineCapacity("cpu")));
  capacity["memory"].set_text(api::BinaryQuantity(MachineCapacity("memory")));
  capacity["pods"].set_text(std::to_string(kMaxPods));
  *status.mutable_allocatable() = capacity;
  for (const auto& [type, value] : {std::pair{"InternalIP", +kNodeAddress}, std::pair{"Hostname", +kNodeName}}) {
    core::v1::NodeAddress& address = *status.add_addresses();
    address.set_type(type);
    address.set_address(value);
  }
  utsname system{};
  uname(&system);
  core::v1::NodeSystemInfo& info = *status.mutable_node_info();
  info.set_kernel_version(system.release);
  info.set_operating_system("linux");
  info.set_architecture(std::string_view(system.machine) == "x86_64" ? "amd64" : "arm64");
  info.set_container_runtime_version(std::string(runtime_version));
  info.set_os_image(kubelet::kContainerNodeImage);
  info.set_kubelet_version(KubernetesVersion());
  return status;
}

}  // namespace

controllers::Plan PlanNodeStatus(const core::v1::Node* node, std::string_view runtime_version, const Result<>& health,
                                 Time now) {
  core::v1::NodeStatus status = DescribeMachine(runtime_version);
  core::v1::NodeCondition& ready = *status.add_conditions();
  ready.set_type("Ready");
  ready.set_status(health.ok() ? "True" : "False");
  ready.set_reason(health.ok() ? "KubeletReady" : "KubeletNotReady");
  ready.set_message(health.ok() ? "the container engine answers" : health.error().message);
  *ready.mutable_last_heartbeat_time() = *ready.mutable_last_transition_time() = api::Timestamp(now);

  if (node == nullptr) {
    core::v1::Node created;
    created.mutable_metadata()->set_name(kNodeName);
    created.mutable_metadata()->mutable_labels()->insert({{"kubernetes.io/hostname", kNodeName},
                                                          {"kubernetes.io/os", "linux"},
                                                          {"kubernetes.io/arch", status.node_info().architecture()}});
    return controllers::PlanOf(controllers::Create(created, "the node registers itself"));
  }
  const bool described = node->status().node_info().SerializeAsString() == status.node_info().SerializeAsString();
  for (const core::v1::NodeCondition& condition : node->status().conditions()) {
    if (condition.type() != "Ready") {
      *status.add_conditions() = condition;
    } else if (condition.status() == ready.status()) {
      if (described && condition.message() == ready.message()) return {};
      *ready.mutable_last_transition_time() = condition.last_transition_time();
    }
  }
  core::v1::Node updated = *node;
  *updated.mutable_status() = std::move(status);
  return controllers::PlanOf(controllers::UpdateStatus(
      updated, health.ok() ? "the container engine answers" : "the container engine is not ready"));
}

NodeStatusController::NodeStatusController(controllers::Context context, const NodeState& node)
    : context_(std::move(context)), node_(node) {}

void NodeStatusController::Notice(const controllers::Delta& delta) {
  if (delta.object().Is<core::v1::Node>()) context_.queue.Add(key_);
}

controllers::Plan NodeStatusController::Reconcile(const controllers::Key& key, Time /*now*/) {
  if (!health_) return {};
  const controllers::Object* object = context_.cache.Find(key);
  const auto node = object != nullptr ? object->Decode<core::v1::Node>() : core::v1::Node();
  return PlanNodeStatus(object != nullptr ? &node : nullptr, node_.runtime.engine().version(), *health_,
                        node_.clock.Now());
}

void NodeStatusController::SetHealth(Result<> health) {
  if (!health.ok() && (!health_ || health_->ok())) log::Warning("the node is not ready: {}", health.error().message);
  health_ = std::move(health);
  context_.enqueue(key_);
}

}  // namespace skiff::containers
