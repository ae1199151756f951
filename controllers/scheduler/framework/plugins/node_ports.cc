#include "controllers/scheduler/framework/plugins/registry.h"

namespace skiff::controllers::scheduler {
namespace {

bool HostPortsConflict(const core::v1::ContainerPort& a, const core::v1::ContainerPort& b) {
  const auto on_all_addresses = [](const core::v1::ContainerPort& port) {
    return port.host_ip().empty() || port.host_ip() == "0.0.0.0";
  };
  return a.host_port() == b.host_port() && a.protocol() == b.protocol() &&
         (a.host_ip() == b.host_ip() || on_all_addresses(a) || on_all_addresses(b));
}

class NodePorts final : public Filter {
 public:
  explicit NodePorts(const PodInfo& info) : wanted_(info.host_ports) {}

  std::optional<Rejection> CheckNode(const NodeInfo& node) const override {
    int conflicts = supposed_conflicts_;
    for (const core::v1::ContainerPort& port : wanted_) {
      const auto [first, last] = node.host_ports.equal_range(port.host_port());
      for (auto used = first; used != last; ++used) conflicts += HostPortsConflict(port, *used->second) ? 1 : 0;
    }
    if (conflicts == 0) return std::nullopt;
    return Resolvable(kRoomOnNode, "node(s) didn't have free ports for the requested pod ports");
  }

  void Suppose(const PlacedPod& pod, const NodeInfo& /*node*/, int sign) override {
    for (const core::v1::ContainerPort& port : wanted_) {
      for (const core::v1::ContainerPort& used : pod.info->host_ports) {
        if (HostPortsConflict(port, used)) supposed_conflicts_ += sign;
      }
    }
  }

 private:
  const std::vector<core::v1::ContainerPort>& wanted_;
  int supposed_conflicts_ = 0;
};

}  // namespace

std::unique_ptr<Filter> NodePortsFilter(const IncomingPod& incoming, const ClusterState& /*state*/) {
  if (incoming.info.host_ports.empty()) return nullptr;
  return std::make_unique<NodePorts>(incoming.info);
}

}  // namespace skiff::controllers::scheduler
