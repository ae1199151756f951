#include "controllers/node/node_status.h"

#include <algorithm>
#include <utility>

#include "api/conditions.h"
#include "api/sim/nodes.h"
#include "base/kubernetes_version.h"
#include "base/text.h"
#include "kubelet/container_node.h"

namespace skiff::controllers {
namespace {

void FillInNodeResources(core::v1::NodeStatus& status) {
  auto& capacity = *status.mutable_capacity();
  auto& allocatable = *status.mutable_allocatable();
  capacity.insert(allocatable.begin(), allocatable.end());
  for (const auto& [resource, amount] :
       {std::pair("cpu", "100k"), {"memory", "1Pi"}, {"ephemeral-storage", "1Pi"}, {"pods", "1M"}}) {
    if (!capacity.contains(resource)) capacity[resource].set_text(amount);
    if (!allocatable.contains(resource)) allocatable[resource] = capacity[resource];
  }
}

void SetNodeAddress(core::v1::NodeStatus& status, const std::string& type, const std::string& text) {
  auto& addresses = *status.mutable_addresses();
  const auto found = std::find_if(addresses.begin(), addresses.end(),
                                  [&](const core::v1::NodeAddress& address) { return address.type() == type; });
  core::v1::NodeAddress& address = found != addresses.end() ? *found : *addresses.Add();
  address.set_type(type);
  address.set_address(text);
}

void FillInNodeInfo(core::v1::Node& node) {
  const auto label_or = [&](std::string_view key, std::string_view otherwise) {
    const std::string_view value = api::ValueOf(node.metadata().labels(), key);
    return std::string(value.empty() ? otherwise : value);
  };
  core::v1::NodeSystemInfo info;
  info.set_operating_system(label_or("kubernetes.io/os", "linux"));
  info.set_architecture(label_or("kubernetes.io/arch", "amd64"));
  info.set_os_image("skiff's simulated node");
  info.set_container_runtime_version("sim://1");
  info.MergeFrom(node.status().node_info());
  // A version that someone has set stays. One that an earlier skiff reported does not.
  if (info.kubelet_version().empty() || info.kubelet_version().find("+skiff") != std::string::npos)
    info.set_kubelet_version(KubernetesVersion());
  *node.mutable_status()->mutable_node_info() = std::move(info);
}

// A pressure that someone has set stays, so that what follows from it can be tried.
void ReportNodeConditions(core::v1::NodeStatus& status, Time now) {
  for (const api::ConditionUpdate& healthy :
       {api::ConditionUpdate{"MemoryPressure", "False", "KubeletHasSufficientMemory", "the node has enough memory"},
        {"DiskPressure", "False", "KubeletHasNoDiskPressure", "the node has enough disk space"},
        {"PIDPressure", "False", "KubeletHasSufficientPID", "the node has enough process IDs"},
        {"Ready", "True", "KubeletReady", "the simulated node is ready"}}) {
    const core::v1::NodeCondition* held = api::FindCondition(status.conditions(), healthy.type);
    if (held != nullptr && (held->status() == "True" || held->status() == healthy.status)) continue;
    *api::SetCondition(*status.mutable_conditions(), healthy, now).mutable_last_heartbeat_time() = api::Timestamp(now);
  }
}

void FillInNodeStatus(core::v1::Node& node, const std::string& address, Time now) {
  core::v1::NodeStatus& status = *node.mutable_status();
  // The data folder last ran real containers, and this describes their machine.
  if (kubelet::IsContainerNode(status.node_info())) status.Clear();
  FillInNodeResources(status);
  if (NodeAddressOf(node).empty()) {
    SetNodeAddress(status, "InternalIP", address);
    SetNodeAddress(status, "Hostname", node.metadata().name());
  }
  FillInNodeInfo(node);
  ReportNodeConditions(status, now);
}

void LabelNumberedNode(meta::v1::ObjectMeta& node, int number) {
  constexpr int kZones = 3;
  node.set_name(NumberedNodeName(number));
  (*node.mutable_annotations())[api::kSimulatedNodeAnnotation] = "true";
  node.mutable_labels()->insert(
      {{"kubernetes.io/hostname", node.name()},
       {"kubernetes.io/os", "linux"},
       {"kubernetes.io/arch", "amd64"},
       {"topology.kubernetes.io/zone", fmt::format("zone-{:c}", 'a' + (number - 1) % kZones)}});
}

}  // namespace

std::string NumberedNodeName(int number) { return fmt::format("node-{}", number); }

std::optional<int> NodeNumber(std::string_view name, int count) {
  const int number = ParseInteger<int>(Cut(name, '-').second).value_or(0);
  return number >= 1 && number <= count && name == NumberedNodeName(number) ? std::optional(number) : std::nullopt;
}

std::string_view NodeAddressOf(const core::v1::Node& node) {
  for (const core::v1::NodeAddress& address : node.status().addresses()) {
    if (address.type() == "InternalIP" && address.address() != "127.0.0.1") return address.address();
  }
  return "";
}

Plan PlanSimulatedNode(const core::v1::Node* node, const NodeIdentity& identity, Time now) {
  core::v1::Node wanted = node != nullptr ? *node : core::v1::Node();
  if (!api::IsSimulatedNode(wanted.metadata())) {
    if (!identity.number) return {};
    LabelNumberedNode(*wanted.mutable_metadata(), *identity.number);
    if (node != nullptr) return PlanOf(Update(wanted, "the simulated node takes over the Node of its name"));
  }
  if (api::IsNodeDown(wanted.metadata())) return {};
  FillInNodeStatus(wanted, identity.address, now);
  if (node == nullptr) return PlanOf(Create(wanted, "the simulated node registers itself"));
  if (api::Encode(wanted.status()) == api::Encode(node->status())) return {};
  return PlanOf(UpdateStatus(wanted, "the simulated node is up, and reports its status"));
}

}  // namespace skiff::controllers
