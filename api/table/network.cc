#include <array>

#include "api/table/layout.h"
#include "base/text.h"
#include "proto/core/v1/service.pb.h"
#include "proto/discovery/v1/endpoint_slice.pb.h"
#include "proto/networking/v1/networking.pb.h"
#include "proto/networking/v1/service_cidr.pb.h"

namespace skiff::api {
namespace {

std::string FirstFewCell(std::vector<std::string> items, std::string_view if_none) {
  constexpr size_t kMaxShown = 3;
  const size_t hidden = items.size() - std::min(items.size(), kMaxShown);
  items.resize(items.size() - hidden);
  return CellOr(JoinedCell(items, std::identity()), if_none) + (hidden > 0 ? fmt::format(" + {} more...", hidden) : "");
}

std::string BalancerCell(const auto& status) {
  return JoinedCell(status.load_balancer().ingress(),
                    [](const auto& entry) { return CellOr(entry.ip(), entry.hostname()); });
}

JsonArray ServiceCells(const core::v1::Service& service, Time now) {
  const core::v1::ServiceSpec& spec = service.spec();
  const std::string outside = JoinedCell(
      std::array{BalancerCell(service.status()), JoinedCell(spec.external_ips(), std::identity())}, std::identity());
  const std::string ports = JoinedCell(spec.ports(), [](const core::v1::ServicePort& port) {
    return fmt::format("{}{}/{}", port.port(), port.node_port() > 0 ? fmt::format(":{}", port.node_port()) : "",
                       port.protocol());
  });
  return {service.metadata().name(),
          spec.type(),
          CellOr(spec.cluster_ip()),
          spec.type() == "ExternalName" ? spec.external_name()
                                        : CellOr(outside, spec.type() == "LoadBalancer" ? "<pending>" : "<none>"),
          CellOr(ports),
          AgeCell(service, now),
          LabelsCell(spec.selector())};
}

JsonArray EndpointsCells(const core::v1::Endpoints& endpoints, Time now) {
  std::vector<std::string> addresses;
  for (const core::v1::EndpointSubset& subset : endpoints.subsets()) {
    for (int i = 0; i < std::max(subset.ports_size(), 1); ++i) {
      const std::string port = subset.ports().empty() ? "" : fmt::format(":{}", subset.ports(i).port());
      for (const core::v1::EndpointAddress& address : subset.addresses()) addresses.push_back(address.ip() + port);
    }
  }
  return {endpoints.metadata().name(), FirstFewCell(std::move(addresses), "<none>"), AgeCell(endpoints, now)};
}

JsonArray EndpointSliceCells(const discovery::v1::EndpointSlice& slice, Time now) {
  std::vector<std::string> ports;
  for (const auto& port : slice.ports())
    ports.push_back(port.has_port() ? std::to_string(port.port()) : CellOr(port.name(), "*"));
  std::vector<std::string> addresses;
  for (const auto& endpoint : slice.endpoints())
    addresses.insert(addresses.end(), endpoint.addresses().begin(), endpoint.addresses().end());
  return {slice.metadata().name(), slice.address_type(), FirstFewCell(std::move(ports), "<unset>"),
          FirstFewCell(std::move(addresses), "<unset>"), AgeCell(slice, now)};
}

JsonArray IngressCells(const networking::v1::Ingress& ingress, Time now) {
  std::vector<std::string> hosts;
  for (const auto& rule : ingress.spec().rules()) {
    if (!rule.host().empty()) hosts.push_back(rule.host());
  }
  return {ingress.metadata().name(),
          CellOr(ingress.spec().ingress_class_name()),
          FirstFewCell(std::move(hosts), "*"),
          BalancerCell(ingress.status()),
          ingress.spec().tls().empty() ? "80" : "80, 443",
          AgeCell(ingress, now)};
}

JsonArray IngressClassCells(const networking::v1::IngressClass& object, Time now) {
  const auto& parameters = object.spec().parameters();
  const std::string kind = JoinedCell(std::array{parameters.kind(), parameters.api_group()}, std::identity(), ".");
  return {object.metadata().name(), object.spec().controller(),
          object.spec().has_parameters() ? kind + '/' + parameters.name() : "<none>", AgeCell(object, now)};
}

JsonArray IpAddressCells(const networking::v1::IPAddress& address, Time /*now*/) {
  const auto& parent = address.spec().parent_ref();
  const std::string collection = JoinedCell(std::array{parent.resource(), parent.group()}, std::identity(), ".");
  return {address.metadata().name(),
          JoinedCell(std::array{Lower(collection), parent.namespace_(), parent.name()}, std::identity(), "/")};
}

JsonArray ServiceCidrCells(const networking::v1::ServiceCIDR& cidr, Time now) {
  return {cidr.metadata().name(), JoinedCell(cidr.spec().cidrs(), std::identity()), AgeCell(cidr, now)};
}

}  // namespace

void AddNetworkLayouts(std::vector<TableLayout>& layouts) {
  layouts.insert(
      layouts.end(),
      {
          LayoutOf<core::v1::Service>("Name,Type,Cluster-IP,External-IP,Port(s),Age,Selector*", ServiceCells),
          LayoutOf<core::v1::Endpoints>("Name,Endpoints,Age", EndpointsCells),
          LayoutOf<discovery::v1::EndpointSlice>("Name,AddressType,Ports,Endpoints,Age", EndpointSliceCells),
          LayoutOf<networking::v1::Ingress>("Name,Class,Hosts,Address,Ports,Age", IngressCells),
          LayoutOf<networking::v1::IngressClass>("Name,Controller,Parameters,Age", IngressClassCells),
          LayoutOf<networking::v1::IPAddress>("Name,ParentRef", IpAddressCells),
          LayoutOf<networking::v1::ServiceCIDR>("Name,CIDRs,Age", ServiceCidrCells),
          LayoutOf<networking::v1::NetworkPolicy>("Name,Pod-Selector,Age",
                                                  [](const auto& policy, Time now) {
                                                    return JsonArray{policy.metadata().name(),
                                                                     SelectorCell(policy.spec().pod_selector()),
                                                                     AgeCell(policy, now)};
                                                  }),
      });
}

}  // namespace skiff::api
