// Endpoints, EndpointSlices, Ingresses and NetworkPolicies.

#include <algorithm>

#include "api/ip_address.h"
#include "apiserver/kinds/strategies.h"
#include "apiserver/validation/addresses.h"
#include "apiserver/validation/pod_spec.h"
#include "proto/core/v1/service.pb.h"
#include "proto/discovery/v1/endpoint_slice.pb.h"
#include "proto/networking/v1/networking.pb.h"

namespace skiff::apiserver {
namespace {

// skiff takes one, so that a Service can lead to a process on this machine.
void WarnOfLoopbackEndpoint(const std::string& address, Call& call) {
  if ((address.starts_with("127.") || address == "::1") && CheckIpAddress(address).empty())
    call.Warn(fmt::format("Kubernetes would refuse the loopback address {}", address));
}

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
      at("ip").Satisfies(address.ip(), CheckEndpointAddress);
      at("hostname").EmptyOr(address.hostname(), api::CheckDnsLabel);
      if (address.has_node_name()) at("nodeName").Satisfies(address.node_name(), api::CheckDnsSubdomain);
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
        if (port.has_app_protocol()) here("appProtocol").Satisfies(port.app_protocol(), api::CheckQualifiedName);
      });
    });
  }

  void Warn(const Object& endpoints, const Object* /*old*/, Call& call) const override {
    for (const core::v1::EndpointSubset& subset : endpoints.subsets()) {
      for (const auto& address : subset.addresses()) WarnOfLoopbackEndpoint(address.ip(), call);
      for (const auto& address : subset.not_ready_addresses()) WarnOfLoopbackEndpoint(address.ip(), call);
    }
  }
};

std::string_view CheckQualifiedDomain(std::string_view name) {
  if (name.ends_with('.')) name.remove_suffix(1);
  return Contains(name, '.') ? api::CheckDnsSubdomain(name) : "should be a domain with at least two segments";
}

void ValidateSliceAddresses(const discovery::v1::Endpoint& endpoint, std::string_view type, const FieldPath& at) {
  if (endpoint.addresses().empty()) at("addresses").Required("must contain at least 1 address");
  at("addresses").AtMostItems(endpoint.addresses_size(), 100);
  ForEachAt(endpoint.addresses(), at, "addresses", [&](const std::string& address, const FieldPath& here) {
    if (type == "FQDN") here.PresentAnd(address, CheckQualifiedDomain);
    if (type != "IPv4" && type != "IPv6") return;
    if (type == "IPv6" && !here.Satisfies(address, CheckCanonicalAddress)) return;
    if (here.Satisfies(address, CheckEndpointAddress) && api::IsIpv6(address) != (type == "IPv6"))
      at("addresses").Invalid(address, fmt::format("must be an {} address", type));
  });
}

void ValidateEndpointHints(const auto& hints, std::string_view name, api::NameCheck check, const FieldPath& endpoint) {
  if (!endpoint(name).AtMostItems(hints.size(), 8)) return;
  SeenNames names;
  ForEachAt(hints, endpoint, name, [&](const auto& hint, const FieldPath& at) {
    names.Unique(hint.name(), at("name"));
    at("name").Satisfies(hint.name(), check);
  });
}

class EndpointSliceStrategy final : public TypedStrategy<discovery::v1::EndpointSlice> {
  void SetDefaults(Object& slice) const override {
    for (auto& port : *slice.mutable_ports()) {
      port.mutable_name();
      if (!port.has_protocol()) port.set_protocol("TCP");
    }
  }

  Result<> PrepareObject(Object& slice, const Object* old, Change& /*change*/) const override {
    for (auto& endpoint : *slice.mutable_endpoints()) endpoint.clear_deprecated_topology();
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
    root("endpoints").AtMostItems(slice.endpoints_size(), 1000);
    ForEachAt(slice.endpoints(), root, "endpoints", [&](const discovery::v1::Endpoint& endpoint, const FieldPath& at) {
      ValidateSliceAddresses(endpoint, slice.address_type(), at);
      if (endpoint.has_node_name()) at("nodeName").Satisfies(endpoint.node_name(), api::CheckDnsSubdomain);
      if (endpoint.has_hostname()) at("hostname").Satisfies(endpoint.hostname(), api::CheckDnsLabel);
      ValidateEndpointHints(endpoint.hints().for_zones(), "hints.forZones", api::CheckLabelValue, at);
      ValidateEndpointHints(endpoint.hints().for_nodes(), "hints.forNodes", api::CheckDnsSubdomain, at);
    });
    SeenNames names;
    ForEachAt(slice.ports(), root, "ports", [&](const discovery::v1::EndpointPort& port, const FieldPath& at) {
      at("name").EmptyOr(port.name(), api::CheckDnsLabel);
      names.Unique(port.name(), at("name"));
      ValidateProtocol(port.protocol(), at("protocol"));
      if (port.has_app_protocol()) at("appProtocol").Satisfies(port.app_protocol(), api::CheckQualifiedName);
    });
  }

  void CheckUpdate(const Object& slice, const Object& old, const FieldPath& root) const override {
    root("addressType").Immutable(slice.address_type() == old.address_type());
  }

  void Warn(const Object& slice, const Object* /*old*/, Call& call) const override {
    for (const discovery::v1::Endpoint& endpoint : slice.endpoints()) {
      for (const std::string& address : endpoint.addresses()) WarnOfLoopbackEndpoint(address, call);
    }
  }
};

std::string_view CheckTlsHost(std::string_view host) {
  return api::CheckDnsSubdomain(host.starts_with("*.") ? host.substr(2) : host);
}

std::string_view CheckIngressHost(std::string_view host) {
  return host.starts_with("*.") ? CheckTlsHost(host) : CheckHostName(host);
}

std::string_view CheckMatchedPath(std::string_view path) {
  for (const std::string_view sequence : {"//", "/./", "/../", "%2f", "%2F"}) {
    if (path.find(sequence) != std::string_view::npos) return "must not contain '//', '/./', '/../' or '%2f'";
  }
  return path.ends_with("/.") || path.ends_with("/..") ? "must not end with '/.' or '/..'" : "";
}

void ValidateTypedReference(const auto& reference, const FieldPath& at) {
  if (reference.has_api_group()) at("apiGroup").Satisfies(reference.api_group(), api::CheckDnsSubdomain);
  at("kind").PresentAnd(reference.kind(), api::CheckPathSegment);
  at("name").PresentAnd(reference.name(), api::CheckPathSegment);
}

void ValidateIngressBackend(const networking::v1::IngressBackend& backend, const FieldPath& at) {
  if (backend.has_resource() == backend.has_service()) return at.Invalid("", "must have one of resource and service");
  if (backend.has_resource()) return ValidateTypedReference(backend.resource(), at("resource"));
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
  if (path.path_type() == "Exact" || path.path_type() == "Prefix") at("path").Satisfies(path.path(), CheckMatchedPath);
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
    ForEachAt(spec.tls(), at, "tls", [](const networking::v1::IngressTLS& tls, const FieldPath& here) {
      ForEachAt(tls.hosts(), here, "hosts",
                [](const std::string& host, const FieldPath& place) { place.Satisfies(host, CheckTlsHost); });
      here("secretName").EmptyOr(tls.secret_name(), api::CheckDnsSubdomain);
    });
  }

  void CheckCreate(const Object& ingress, const FieldPath& root) const override {
    const auto named = ingress.metadata().annotations().find("kubernetes.io/ingress.class");
    if (named == ingress.metadata().annotations().end() || !ingress.spec().has_ingress_class_name()) return;
    if (named->second != ingress.spec().ingress_class_name())
      root("annotations")(named->first).Invalid(named->second, "must match `ingressClassName` when both are specified");
  }

  void CheckStatus(const Object& ingress, const Object& /*old*/, const FieldPath& status) const override {
    const auto& entries = ingress.status().load_balancer().ingress();
    ForEachAt(entries, status, "loadBalancer.ingress", [](const auto& entry, const FieldPath& at) {
      at("ip").EmptyOr(entry.ip(), CheckIpAddress);
      at("hostname").EmptyOr(entry.hostname(), CheckHostName);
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
    constexpr size_t kMaxControllerBytes = 250;
    root("spec.controller").PresentAnd(object.spec().controller(), CheckDomainPrefixedPath);
    if (object.spec().controller().size() > kMaxControllerBytes) root("spec.controller").TooLong(kMaxControllerBytes);
    if (!object.spec().has_parameters()) return;
    const networking::v1::IngressClassParametersReference& parameters = object.spec().parameters();
    const FieldPath at = root("spec.parameters");
    ValidateTypedReference(parameters, at);
    at("scope").OneOf(parameters.scope(), {"Cluster", "Namespace"});
    if (parameters.scope() == "Namespace") at("namespace").PresentAnd(parameters.namespace_(), api::CheckDnsLabel);
    if (parameters.scope() == "Cluster" && parameters.has_namespace_())
      at("namespace").Forbidden("may not be set when `scope` is 'Cluster'");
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
  if (!at("ipBlock.cidr").PresentAnd(peer.ip_block().cidr(), CheckCidr)) return;
  ForEachAt(peer.ip_block().except(), at, "ipBlock.except", [&](const std::string& cidr, const FieldPath& here) {
    if (here.Satisfies(cidr, CheckCidr) && !IsStrictSubnet(cidr, peer.ip_block().cidr()))
      here.Invalid(cidr, "must be a strict subset of `cidr`");
  });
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
    if (policy.spec().policy_types_size() > 2) return at("policyTypes").Invalid("may not specify more than two");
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
