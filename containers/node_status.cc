#include "containers/node_status.h"

#include <sys/utsname.h>

#include <string>
#include <utility>

#include "api/object.h"
#include "api/quantity.h"
#include "client/typed.h"
#include "containers/engine/runtime.h"
#include "containers/pod/references.h"
#include "proto/core/v1/node.pb.h"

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
  info.set_kubelet_version("v1.34.0-skiff");
  return status;
}

}  // namespace

Result<> PublishNode(client::Client& client, std::string_view runtime_version, const Result<>& health, Time now) {
  core::v1::NodeStatus status = DescribeMachine(runtime_version);
  core::v1::NodeCondition& ready = *status.add_conditions();
  ready.set_type("Ready");
  ready.set_status(health.ok() ? "True" : "False");
  ready.set_reason(health.ok() ? "KubeletReady" : "KubeletNotReady");
  ready.set_message(health.ok() ? "the container engine answers" : health.error().message);
  *ready.mutable_last_heartbeat_time() = *ready.mutable_last_transition_time() = api::Timestamp(now);

  const client::Typed<core::v1::Node> nodes(client, "");
  Result<core::v1::Node> node = nodes.Get(kNodeName);
  if (node.Is(Reason::kNotFound)) {
    core::v1::Node created;
    created.mutable_metadata()->set_name(kNodeName);
    created.mutable_metadata()->mutable_labels()->insert({{"kubernetes.io/hostname", kNodeName},
                                                          {"kubernetes.io/os", "linux"},
                                                          {"kubernetes.io/arch", status.node_info().architecture()}});
    node = nodes.Create(created);
  }
  if (!node.ok()) return node.error();
  const bool described = node->status().node_info().container_runtime_version() == runtime_version;
  for (const core::v1::NodeCondition& condition : node->status().conditions()) {
    if (condition.type() != "Ready") {
      *status.add_conditions() = condition;
    } else if (condition.status() == ready.status()) {
      if (described && condition.message() == ready.message()) return {};
      *ready.mutable_last_transition_time() = condition.last_transition_time();
    }
  }
  *node->mutable_status() = std::move(status);
  SKIFF_TRY(nodes.UpdateStatus(*node));
  return {};
}

}  // namespace skiff::containers
