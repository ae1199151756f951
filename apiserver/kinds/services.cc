#include <algorithm>
#include <map>
#include <set>

#include "api/status.h"
#include "apiserver/kinds/service_addresses.h"
#include "apiserver/kinds/service_families.h"
#include "apiserver/kinds/service_ranges.h"
#include "apiserver/kinds/strategies.h"
#include "apiserver/validation/addresses.h"
#include "apiserver/validation/pod_spec.h"
#include "base/text.h"

namespace skiff::apiserver {
namespace {

bool ReachableFromOutside(const core::v1::ServiceSpec& spec) {
  return UsesNodePorts(spec) || (spec.type() == "ClusterIP" && !spec.external_ips().empty());
}

bool ChangesClusterIp(const core::v1::ServiceSpec& spec, const core::v1::ServiceSpec& old) {
  return !spec.cluster_ip().empty() && !old.cluster_ip().empty() && spec.cluster_ip() != old.cluster_ip();
}

// An update that leaves out what was allocated keeps it.
void KeepServiceAddresses(core::v1::ServiceSpec& spec, const core::v1::ServiceSpec& old) {
  if (spec.type() != "ExternalName") FillIn(spec.mutable_cluster_ip(), old.cluster_ip());
  if (UsesHealthCheckPort(spec) && spec.health_check_node_port() == 0)
    spec.set_health_check_node_port(old.health_check_node_port());
  if (!UsesNodePorts(spec)) return;
  std::set<int32_t> named;
  for (const auto& port : spec.ports()) named.insert(port.node_port());
  std::map<std::string_view, int32_t> held;
  for (const auto& port : old.ports()) held.emplace(port.name(), port.node_port());
  for (auto& port : *spec.mutable_ports()) {
    if (port.node_port() != 0) continue;
    const auto before = held.find(port.name());
    if (before != held.end() && !named.contains(before->second)) port.set_node_port(before->second);
  }
}

// A change of type drops what only the old type needed, unless the same write alters it.
void DropFieldsOfOldType(core::v1::ServiceSpec& spec, const core::v1::ServiceSpec& old) {
  if (spec.type() == "ExternalName" && old.type() != "ExternalName" && spec.cluster_ip() == old.cluster_ip()) {
    spec.clear_cluster_ip();
    spec.clear_cluster_ips();
    spec.clear_ip_families();
    spec.clear_ip_family_policy();
    spec.clear_internal_traffic_policy();
  }
  const auto had = [&](const core::v1::ServicePort& port) {
    return port.node_port() == 0 ||
           std::ranges::count(old.ports(), port.node_port(), &core::v1::ServicePort::node_port) > 0;
  };
  if (!UsesNodePorts(spec) && UsesNodePorts(old) && std::ranges::all_of(spec.ports(), had)) {
    for (auto& port : *spec.mutable_ports()) port.clear_node_port();
  }
  if (!UsesHealthCheckPort(spec) && spec.health_check_node_port() == old.health_check_node_port())
    spec.clear_health_check_node_port();
  if (spec.type() != "LoadBalancer" && old.type() == "LoadBalancer") {
    if (spec.allocate_load_balancer_node_ports() == old.allocate_load_balancer_node_ports())
      spec.clear_allocate_load_balancer_node_ports();
    if (spec.load_balancer_class() == old.load_balancer_class()) spec.clear_load_balancer_class();
  }
  if (!ReachableFromOutside(spec) && spec.external_traffic_policy() == old.external_traffic_policy())
    spec.clear_external_traffic_policy();
}

void ValidateServicePorts(const core::v1::ServiceSpec& spec, const FieldPath& parent) {
  if (spec.ports().empty() && spec.cluster_ip() != "None" && spec.type() != "ExternalName") parent("ports").Required();
  SeenNames names;
  std::set<std::pair<std::string_view, int32_t>> ports;
  std::set<std::pair<std::string_view, int32_t>> node_ports;
  ForEachAt(spec.ports(), parent, "ports", [&](const core::v1::ServicePort& port, const FieldPath& at) {
    if ((spec.ports_size() > 1 || !port.name().empty()) && at("name").PresentAnd(port.name(), api::CheckDnsLabel)) {
      names.Unique(port.name(), at("name"));
    }
    at("port").Port(port.port());
    ValidateProtocol(port.protocol(), at("protocol"));
    ValidatePortOrName(port.target_port(), at("targetPort"));
    if (port.has_app_protocol()) at("appProtocol").Satisfies(port.app_protocol(), api::CheckQualifiedName);
    if (!ports.emplace(port.protocol(), port.port()).second)
      at.Duplicate(fmt::format("{}/{}", port.port(), port.protocol()));
    if (port.node_port() == 0) return;
    if (spec.type() == "ClusterIP") at("nodePort").Forbidden("may not be used when `type` is 'ClusterIP'");
    if (!node_ports.emplace(port.protocol(), port.node_port()).second)
      at("nodePort").Duplicate(std::to_string(port.node_port()));
  });
}

void ValidateClusterIps(const core::v1::ServiceSpec& spec, const FieldPath& at) {
  if (spec.type() == "ExternalName") {
    ForbidSetFields({{"clusterIPs", !spec.cluster_ips().empty()},
                     {"ipFamilies", !spec.ip_families().empty()},
                     {"ipFamilyPolicy", spec.has_ip_family_policy()}},
                    "may not be set for ExternalName services", at);
    std::string_view name = spec.external_name();
    if (name.ends_with('.')) name.remove_suffix(1);
    at("externalName").PresentAnd(name, api::CheckDnsSubdomain);
    return;
  }
  if (spec.cluster_ip() == "None" && UsesNodePorts(spec))
    at("clusterIPs", 0).Invalid("None", fmt::format("may not be set to 'None' for {} services", spec.type()));
}

// The older form of loadBalancerSourceRanges, which counts only without that field.
void ValidateAnnotatedSourceRanges(const core::v1::Service& service, const FieldPath& annotations) {
  const auto found = service.metadata().annotations().find("service.beta.kubernetes.io/load-balancer-source-ranges");
  if (found == service.metadata().annotations().end() || !service.spec().load_balancer_source_ranges().empty()) return;
  const FieldPath at = annotations.Key(found->first);
  if (service.spec().type() != "LoadBalancer") at.Forbidden("may only be used when `type` is 'LoadBalancer'");
  for (const std::string_view range : Split(Trim(found->second), ',')) at.Satisfies(Trim(range), CheckCidr);
}

void ValidateTopologyAnnotations(const api::StringMap& annotations, const FieldPath& at) {
  const auto mode = annotations.find("service.kubernetes.io/topology-mode");
  const auto older = annotations.find("service.kubernetes.io/topology-aware-hints");
  if (mode != annotations.end() && older != annotations.end() && mode->second != older->second)
    at.Key(mode->first).Invalid(mode->second, fmt::format("must match annotation {}", older->first));
}

void ValidateExternalTraffic(const core::v1::ServiceSpec& spec, const FieldPath& at) {
  ForEachAt(spec.external_ips(), at, "externalIPs",
            [](const std::string& address, const FieldPath& here) { here.Satisfies(address, CheckExternalAddress); });
  if (ReachableFromOutside(spec)) {
    at("externalTrafficPolicy").OneOf(spec.external_traffic_policy(), {"Cluster", "Local"});
  } else if (!spec.external_traffic_policy().empty()) {
    at("externalTrafficPolicy")
        .Invalid(spec.external_traffic_policy(), "may only be set for externally-accessible services");
  }
  if (spec.health_check_node_port() != 0) at("healthCheckNodePort").Port(spec.health_check_node_port());
  if (spec.health_check_node_port() != 0 && !UsesHealthCheckPort(spec)) {
    at("healthCheckNodePort")
        .Invalid(spec.health_check_node_port(), "needs a LoadBalancer whose `externalTrafficPolicy` is 'Local'");
  }
  ForEachAt(spec.load_balancer_source_ranges(), at, "LoadBalancerSourceRanges",
            [](const std::string& range, const FieldPath& here) { here.Satisfies(Trim(range), CheckCidr); });
  if (spec.type() == "LoadBalancer") {
    if (spec.has_load_balancer_class())
      at("loadBalancerClass").Satisfies(spec.load_balancer_class(), api::CheckQualifiedName);
    return;
  }
  constexpr std::string_view kWhy = "may only be used when `type` is 'LoadBalancer'";
  if (!spec.load_balancer_source_ranges().empty()) at("LoadBalancerSourceRanges").Forbidden(kWhy);
  if (spec.has_allocate_load_balancer_node_ports()) at("allocateLoadBalancerNodePorts").Forbidden(kWhy);
  if (spec.has_load_balancer_class()) at("loadBalancerClass").Forbidden(kWhy);
}

class ServiceStrategy final : public TypedStrategy<core::v1::Service> {
 public:
  explicit ServiceStrategy(std::string ip_range)
      : TypedStrategy({.create_on_update = true, .delete_returns_object = true}, api::CheckDns1035Label),
        ip_range_(std::move(ip_range)) {}

 private:
  void SetDefaults(Object& service) const override {
    core::v1::ServiceSpec& spec = *service.mutable_spec();
    FillIn(spec.mutable_type(), "ClusterIP");
    FillIn(spec.mutable_session_affinity(), "None");
    if (spec.session_affinity() != "ClientIP") {
      spec.clear_session_affinity_config();
    } else if (!spec.session_affinity_config().client_ip().has_timeout_seconds()) {
      spec.mutable_session_affinity_config()->mutable_client_ip()->set_timeout_seconds(10800);
    }
    for (core::v1::ServicePort& port : *spec.mutable_ports()) {
      FillIn(port.mutable_protocol(), "TCP");
      if (port.target_port().int_val() != 0 || !port.target_port().str_val().empty()) continue;
      port.clear_target_port();
      port.mutable_target_port()->set_int_val(port.port());
    }
    if (ReachableFromOutside(spec)) FillIn(spec.mutable_external_traffic_policy(), "Cluster");
    if (spec.type() != "ExternalName" && !spec.has_internal_traffic_policy())
      spec.set_internal_traffic_policy("Cluster");
    if (spec.type() != "LoadBalancer") return;
    if (!spec.has_allocate_load_balancer_node_ports()) spec.set_allocate_load_balancer_node_ports(true);
    for (auto& ingress : *service.mutable_status()->mutable_load_balancer()->mutable_ingress()) {
      if (!ingress.ip().empty() && !ingress.has_ip_mode()) ingress.set_ip_mode("VIP");
    }
  }

  Result<> PrepareObject(Object& service, const Object* old, Change& change) const override {
    core::v1::ServiceSpec& spec = *service.mutable_spec();
    if (old != nullptr) {
      KeepServiceAddresses(spec, old->spec());
      DropFieldsOfOldType(spec, old->spec());
      if (spec.type() != "LoadBalancer") service.mutable_status()->clear_load_balancer();
    }
    // An ExternalName Service has no use for this, but a wrong value is still refused.
    const std::string& policy = spec.internal_traffic_policy();
    if (spec.type() == "ExternalName" && (policy == "Cluster" || policy == "Local"))
      spec.clear_internal_traffic_policy();
    std::vector<Cause> causes = ResolveIpFamilies(spec, old != nullptr ? &old->spec() : nullptr);
    if (!causes.empty()) return api::Invalid("", "Service", service.metadata().name(), std::move(causes));
    if (old != nullptr && ChangesClusterIp(spec, old->spec())) return {};  // Validation refuses it.
    return AllocateFromServiceCidrs(service, old, ip_range_, change, [&](Object& object, std::string_view range) {
      return AllocateServiceAddresses(object, old, range, change, taken_);
    });
  }

  bool RechecksNamePrefix() const override { return false; }

  void Check(const Object& service, const FieldPath& root) const override {
    const core::v1::ServiceSpec& spec = service.spec();
    const FieldPath at = root("spec");
    ValidateServicePorts(spec, at);
    ValidateLabels(spec.selector(), at("selector"));
    if (at("sessionAffinity").OneOf(spec.session_affinity(), {"ClientIP", "None"}) &&
        spec.has_session_affinity_config()) {
      at("sessionAffinityConfig.clientIP.timeoutSeconds")
          .Between(spec.session_affinity_config().client_ip().timeout_seconds(), 1, 86400);
    }
    ValidateClusterIps(spec, at);
    at("type").OneOf(spec.type(), {"ClusterIP", "ExternalName", "LoadBalancer", "NodePort"});
    ValidateExternalTraffic(spec, at);
    ValidateAnnotatedSourceRanges(service, root("metadata.annotations"));
    ValidateTopologyAnnotations(service.metadata().annotations(), root("metadata.annotations"));
    if (spec.has_internal_traffic_policy())
      at("internalTrafficPolicy").OneOf(spec.internal_traffic_policy(), {"Cluster", "Local"});
    if (spec.has_traffic_distribution())
      at("trafficDistribution").OneOf(spec.traffic_distribution(), {"PreferClose", "PreferSameZone", "PreferSameNode"});
  }

  void CheckUpdate(const Object& service, const Object& old, const FieldPath& root) const override {
    const core::v1::ServiceSpec& spec = service.spec();
    if (ChangesClusterIp(spec, old.spec()))
      root("spec.clusterIPs", 0).Invalid(spec.cluster_ip(), "may not change once set");
    if (spec.type() == "LoadBalancer" && old.spec().type() == "LoadBalancer" &&
        spec.load_balancer_class() != old.spec().load_balancer_class()) {
      root("spec.loadBalancerClass").Invalid(spec.load_balancer_class(), "may not change once set");
    }
    if (UsesHealthCheckPort(spec) && UsesHealthCheckPort(old.spec()) &&
        spec.health_check_node_port() != old.spec().health_check_node_port()) {
      root("spec.healthCheckNodePort").Forbidden("field is immutable");
    }
  }

  void CheckStatus(const Object& service, const Object& /*old*/, const FieldPath& at) const override {
    const auto& ingress = service.status().load_balancer().ingress();
    if (!ingress.empty() && service.spec().type() != "LoadBalancer") {
      at("loadBalancer.ingress").Forbidden("may only be used when `spec.type` is 'LoadBalancer'");
    }
    ForEachAt(ingress, at, "loadBalancer.ingress", [](const auto& entry, const FieldPath& here) {
      here("ip").EmptyOr(entry.ip(), CheckIpAddress);
      here("hostname").EmptyOr(entry.hostname(), CheckHostName);
      if (!entry.has_ip_mode()) return;
      if (entry.ip().empty()) return here("ipMode").Forbidden("may not be specified when `ip` is not set");
      here("ipMode").OneOf(entry.ip_mode(), {"Proxy", "VIP"});
    });
  }

  const std::string ip_range_;
  const std::shared_ptr<TakenAddresses> taken_ = std::make_shared<TakenAddresses>();
};

}  // namespace

StrategyPtr ServiceStrategies(const api::Resource& resource, const KindOptions& options) {
  if (resource.type.prototype != &core::v1::Service::default_instance()) return nullptr;
  const std::string& range = options.service_cluster_ip_range;
  return std::make_shared<ServiceStrategy>(range.empty() ? "10.96.0.0/12" : range);
}

}  // namespace skiff::apiserver
