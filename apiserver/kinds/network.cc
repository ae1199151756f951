// Endpoints, EndpointSlices, Ingresses and NetworkPolicies.

#include <algorithm>

#include "apiserver/kinds/strategies.h"
#include "apiserver/validation/addresses.h"
#include "apiserver/validation/pod_spec.h"
#include "proto/core/v1/service.pb.h"
#include "proto/discovery/v1/endpoint_slice.pb.h"
#include "proto/networking/v1/networking.pb.h"

namespace skiff::apiserver {
namespace {

class EndpointsStrategy final : public TypedStrategy<core::v1::Endpoints> {
 public:
  EndpointsStrategy() : TypedStrategy({.create_on_update = true}) {}

 private:
  void SetDefaults(Object& endpoints) const override {
    for (auto& subset : *endpoints.mutable_subsets()) {
      for (auto& port : *subset.mutable_ports()) FillIn(port.mutable_protocol(), "TCP");
    }
  }

  void Check(const Object& endpoints, const FieldPath& root) const override {
    const auto check_address = [](const auto& address, const FieldPath& at) {
      at("ip").Satisfies(address.ip(), CheckIpAddress);
    };
    ForEachAt(endpoints.subsets(), root, "subsets", [&](const core::v1::EndpointSubset& subset, const FieldPath& at) {
      if (subset.addresses().empty() && subset.not_ready_addresses().empty())
        at.Required("must specify `addresses` or `notReadyAddresses`");
      ForEachAt(subset.addresses(), at, "addresses", check_address);
      ForEachAt(subset.not_ready_addresses(), at, "notReadyAddresses", check_address);
      ForEachAt(subset.ports(), at, "ports", [&](const core::v1::EndpointPort& port, const FieldPath& here) {
        if (subset.ports_size() > 1 || !port.name().empty()) here("name").PresentAnd(port.name(), api::CheckDnsLabel);
        here("port").Port(port.port());
        ValidateProtocol(port.protocol(), here("protocol"));
      });
    });
  }
};

class EndpointSliceStrategy final : public TypedStrategy<discovery::v1::EndpointSlice> {
  void SetDefaults(Object& slice) const override {
    for (auto& port : *slice.mutable_ports()) {
      port.mutable_name();
      if (!port.has_protocol()) port.set_protocol("TCP");
    }
  }

  Result<> PrepareObject(Object& slice, const Object* old, Change& /*change*/) const override {
    if (old == nullptr || !std::ranges::equal(slice.endpoints(), old->endpoints(), SameMessage) ||
        !std::ranges::equal(slice.ports(), old->ports(), SameMessage) ||
        !SameStrings(slice.metadata().labels(), old->metadata().labels())) {
      RaiseGeneration(*slice.mutable_metadata());
    }
    return {};
  }

  void Check(const Object& slice, const FieldPath& root) const override {
    if (root("addressType").Present(slice.address_type()))
      root("addressType").OneOf(slice.address_type(), {"FQDN", "IPv4", "IPv6"});
    const api::NameCheck check = slice.address_type() == "FQDN" ? api::CheckDnsSubdomain : CheckIpAddress;
    ForEachAt(slice.endpoints(), root, "endpoints", [&](const discovery::v1::Endpoint& endpoint, const FieldPath& at) {
      if (endpoint.addresses().empty()) at("addresses").Required("must contain at least 1 address");
      ForEachAt(endpoint.addresses(), at, "addresses",
                [&](const std::string& address, const FieldPath& here) { here.Satisfies(address, check); });
    });
    ForEachAt(slice.ports(), root, "ports",
              [](const auto& port, const FieldPath& at) { ValidateProtocol(port.protocol(), at("protocol")); });
  }

  void CheckUpdate(const Object& slice, const Object& old, const FieldPath& root) const override {
    root("addressType").Immutable(slice.address_type() == old.address_type());
  }
};

std::string_view CheckIngressHost(std::string_view host) {
  if (CheckIpAddress(host).empty()) return "must be a DNS name, not an IP address";
  return api::CheckDnsSubdomain(host.starts_with("*.") ? host.substr(2) : host);
}

void ValidateIngressBackend(const networking::v1::IngressBackend& backend, const FieldPath& at) {
  if (backend.has_resource() == backend.has_service()) return at.Invalid("", "must have one of resource and service");
  if (!backend.has_service()) return;
  at("service.name").PresentAnd(backend.service().name(), api::CheckDns1035Label);
  const networking::v1::ServiceBackendPort& port = backend.service().port();
  if (port.name().empty() && port.number() == 0) {
    at.Required("port name or number is required");
  } else if (port.name().empty()) {
    at("service.port.number").Port(port.number());
  } else if (port.number() == 0) {
    at("service.port.name").Satisfies(port.name(), api::CheckPortName);
  } else {
    at.Invalid("", "cannot set both port name & port number");
  }
}

void ValidateIngressPath(const networking::v1::HTTPIngressPath& path, const FieldPath& at) {
  if (!path.has_path_type()) return at("pathType").Required("pathType must be specified");
  at("pathType").OneOf(path.path_type(), {"Exact", "ImplementationSpecific", "Prefix"});
  const bool may_be_empty = path.path_type() == "ImplementationSpecific" && path.path().empty();
  if (!may_be_empty && !path.path().starts_with('/')) at("path").Invalid(path.path(), "must be an absolute path");
  ValidateIngressBackend(path.backend(), at("backend"));
}

class IngressStrategy final : public SpecStrategy<networking::v1::Ingress> {
  void Check(const Object& ingress, const FieldPath& root) const override {
    const networking::v1::IngressSpec& spec = ingress.spec();
    const FieldPath at = root("spec");
    if (spec.rules().empty() && !spec.has_default_backend())
      at.Invalid("either `defaultBackend` or `rules` must be specified");
    if (spec.has_default_backend()) ValidateIngressBackend(spec.default_backend(), at("defaultBackend"));
    if (spec.has_ingress_class_name())
      at("ingressClassName").Satisfies(spec.ingress_class_name(), api::CheckDnsSubdomain);
    ForEachAt(spec.rules(), at, "rules", [](const networking::v1::IngressRule& rule, const FieldPath& here) {
      here("host").EmptyOr(rule.host(), CheckIngressHost);
      if (!rule.ingress_rule_value().has_http()) return;
      if (rule.ingress_rule_value().http().paths().empty()) here("http.paths").Required();
      ForEachAt(rule.ingress_rule_value().http().paths(), here, "http.paths", ValidateIngressPath);
    });
  }
};

class IngressClassStrategy final : public SpecStrategy<networking::v1::IngressClass> {
  void SetDefaults(Object& object) const override {
    if (object.spec().has_parameters() && !object.spec().parameters().has_scope()) {
      object.mutable_spec()->mutable_parameters()->set_scope("Cluster");
    }
  }

  void Check(const Object& object, const FieldPath& root) const override {
    root("spec.controller").Present(object.spec().controller());
  }

  void CheckUpdate(const Object& object, const Object& old, const FieldPath& root) const override {
    root("spec.controller").Immutable(object.spec().controller() == old.spec().controller());
  }
};

void ValidatePolicyPort(const networking::v1::NetworkPolicyPort& port, const FieldPath& at) {
  ValidateProtocol(port.protocol(), at("protocol"));
  if (port.has_port()) ValidatePortOrName(port.port(), at("port"));
  if (!port.has_end_port()) return;
  if (!port.has_port() || port.port().type() != 0)
    return at("endPort").Invalid(port.end_port(), "needs a numeric `port`");
  at("endPort").Between(port.end_port(), port.port().int_val(), UINT16_MAX);
}

void ValidatePolicyPeer(const networking::v1::NetworkPolicyPeer& peer, const FieldPath& at) {
  ValidateLabelSelector(peer.pod_selector(), at("podSelector"));
  ValidateLabelSelector(peer.namespace_selector(), at("namespaceSelector"));
  const bool selects = peer.has_pod_selector() || peer.has_namespace_selector();
  if (!peer.has_ip_block()) {
    if (!selects) at.Required("must specify a peer");
    return;
  }
  if (selects) at.Forbidden("may not specify both ipBlock and another peer");
  at("ipBlock.cidr").PresentAnd(peer.ip_block().cidr(), CheckCidr);
}

class NetworkPolicyStrategy final : public SpecStrategy<networking::v1::NetworkPolicy> {
  void SetDefaults(Object& policy) const override {
    networking::v1::NetworkPolicySpec& spec = *policy.mutable_spec();
    const auto default_ports = [](auto& rule) {
      for (auto& port : *rule.mutable_ports()) {
        if (!port.has_protocol()) port.set_protocol("TCP");
      }
    };
    std::ranges::for_each(*spec.mutable_ingress(), default_ports);
    std::ranges::for_each(*spec.mutable_egress(), default_ports);
    if (!spec.policy_types().empty()) return;
    spec.add_policy_types("Ingress");
    if (!spec.egress().empty()) spec.add_policy_types("Egress");
  }

  void Check(const Object& policy, const FieldPath& root) const override {
    const FieldPath at = root("spec");
    ValidateLabelSelector(policy.spec().pod_selector(), at("podSelector"));
    ForEachAt(policy.spec().ingress(), at, "ingress", [](const auto& rule, const FieldPath& here) {
      ForEachAt(rule.ports(), here, "ports", ValidatePolicyPort);
      ForEachAt(rule.from(), here, "from", ValidatePolicyPeer);
    });
    ForEachAt(policy.spec().egress(), at, "egress", [](const auto& rule, const FieldPath& here) {
      ForEachAt(rule.ports(), here, "ports", ValidatePolicyPort);
      ForEachAt(rule.to(), here, "to", ValidatePolicyPeer);
    });
    ForEachAt(policy.spec().policy_types(), at, "policyTypes",
              [](const std::string& type, const FieldPath& here) { here.OneOf(type, {"Ingress", "Egress"}); });
  }
};

}  // namespace

StrategyPtr NetworkStrategies(const api::Resource& resource) {
  return StrategyAmong<EndpointsStrategy, EndpointSliceStrategy, IngressStrategy, IngressClassStrategy,
                       NetworkPolicyStrategy>(resource);
}

}  // namespace skiff::apiserver
