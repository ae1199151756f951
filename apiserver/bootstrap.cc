#include "apiserver/bootstrap.h"

#include <algorithm>
#include <optional>

#include "api/codec.h"
#include "api/conditions.h"
#include "api/local_api_service.h"
#include "api/object.h"
#include "api/service_cidr.h"
#include "api/storage_class.h"
#include "apiserver/auth/auth.h"
#include "apiserver/kinds/flow_control_defaults.h"
#include "apiserver/kinds/system_priority_classes.h"
#include "apiserver/observe/audit.h"
#include "apiserver/registry/keys.h"
#include "apiserver/validation/addresses.h"
#include "apiserver/validation/validation.h"
#include "proto/core/v1/config.pb.h"
#include "proto/core/v1/namespace.pb.h"
#include "proto/core/v1/service.pb.h"
#include "proto/rbac/v1/rbac.pb.h"
#include "proto/scheduling/v1/priority_class.pb.h"
#include "proto/storage/v1/storage.pb.h"

namespace skiff::apiserver {
namespace {

using InitialObjects = std::vector<std::pair<const api::Resource*, std::string>>;

template <typename T>
void AddInitial(InitialObjects& objects, const T& object) {
  objects.emplace_back(&api::ResourceOf<T>(), api::Encode(object));
}

void AddInitialNamespace(InitialObjects& objects, const std::string& name) {
  core::v1::Namespace space;
  space.mutable_metadata()->set_name(name);
  (*space.mutable_metadata()->mutable_labels())["kubernetes.io/metadata.name"] = name;
  space.mutable_spec()->add_finalizers("kubernetes");
  space.mutable_status()->set_phase("Active");
  AddInitial(objects, space);

  core::v1::ServiceAccount account;
  account.mutable_metadata()->set_namespace_(name);
  account.mutable_metadata()->set_name("default");
  AddInitial(objects, account);
}

Result<std::string> FirstAddressIn(std::string_view cidr) {
  const std::optional<Ipv4Range> range = Ipv4Range::Parse(cidr);
  if (range && range->last - range->first >= 3) return Ipv4Text(range->first + 1);
  return Fail(Reason::kBadRequest, "the service range {:?} is not an IPv4 range such as 10.96.0.0/16", cidr);
}

core::v1::Service ApiService(const std::string& address) {
  core::v1::Service service;
  meta::v1::ObjectMeta& metadata = *service.mutable_metadata();
  metadata.set_namespace_("default");
  metadata.set_name("kubernetes");
  (*metadata.mutable_labels())["component"] = "apiserver";
  (*metadata.mutable_labels())["provider"] = "kubernetes";
  core::v1::ServiceSpec& spec = *service.mutable_spec();
  spec.set_type("ClusterIP");
  spec.set_cluster_ip(address);
  spec.add_cluster_ips(address);
  spec.add_ip_families("IPv4");
  spec.set_ip_family_policy("SingleStack");
  spec.set_session_affinity("None");
  spec.set_internal_traffic_policy("Cluster");
  core::v1::ServicePort& https = *spec.add_ports();
  https.set_name("https");
  https.set_protocol("TCP");
  https.set_port(443);
  https.mutable_target_port()->set_int_val(6443);
  return service;
}

networking::v1::ServiceCIDR InitialServiceCidr(const api::IpRange& range, Time now) {
  networking::v1::ServiceCIDR cidr;
  cidr.mutable_metadata()->set_name(api::kDefaultServiceCidr);
  cidr.mutable_metadata()->add_finalizers(api::kServiceCidrFinalizer);
  cidr.mutable_spec()->add_cidrs(api::IpRange{range.First(), range.prefix}.Text());
  api::SetCondition(*cidr.mutable_status()->mutable_conditions(), {"Ready", "True", "", api::kServiceCidrReadyMessage},
                    now);
  return cidr;
}

scheduling::v1::PriorityClass InitialPriorityClass(const SystemPriorityClass& system) {
  scheduling::v1::PriorityClass priority;
  *priority.mutable_metadata()->mutable_name() = system.name;
  priority.mutable_metadata()->set_generation(1);
  priority.set_value(system.value);
  *priority.mutable_description() = system.description;
  priority.set_preemption_policy("PreemptLowerPriority");
  return priority;
}

storage::v1::StorageClass InitialStorageClass(const Registry& registry) {
  storage::v1::StorageClass standard;
  standard.mutable_metadata()->set_name("standard");
  // The newest default wins, so this one would displace a default that the cluster has already.
  if (api::DefaultStorageClassName(registry.ReadAll(api::ResourceOf<storage::v1::StorageClass>())).empty())
    (*standard.mutable_metadata()->mutable_annotations())[api::kDefaultStorageClassAnnotation] = "true";
  *standard.mutable_provisioner() = api::kVolumeProvisioner;
  standard.set_reclaim_policy("Delete");
  standard.set_volume_binding_mode("WaitForFirstConsumer");
  return standard;
}

InitialObjects DefaultFlowControlObjects() {
  InitialObjects objects;
  for (const auto& level : DefaultPriorityLevels()) AddInitial(objects, level);
  for (const auto& schema : DefaultFlowSchemas()) AddInitial(objects, schema);
  return objects;
}

// With Kubernetes' priorities. Neither the APIServices' own group nor that of metrics has one there.
void AddBuiltinApiServices(InitialObjects& objects, Time now) {
  struct Priorities {
    std::string_view group;
    int of_group;
    int of_version = 15;
    std::string_view version = "v1";
  };
  // clang-format off
  constexpr Priorities kApis[] = {
      {"", 18000, 1}, {"apps", 17800}, {"events.k8s.io", 17750}, {"authentication.k8s.io", 17700},
      {"authorization.k8s.io", 17600}, {"autoscaling", 17500}, {"autoscaling", 17500, 30, "v2"}, {"batch", 17400},
      {"certificates.k8s.io", 17300}, {"networking.k8s.io", 17200}, {"policy", 17100},
      {"rbac.authorization.k8s.io", 17000}, {"storage.k8s.io", 16800}, {"admissionregistration.k8s.io", 16700},
      {"apiextensions.k8s.io", 16700}, {"scheduling.k8s.io", 16600}, {"coordination.k8s.io", 16500},
      {"node.k8s.io", 16300}, {"discovery.k8s.io", 16200}, {"resource.k8s.io", 16200, 21},
      {"flowcontrol.apiserver.k8s.io", 16100, 21}};
  // clang-format on
  for (const Priorities& each : kApis) {
    apiregistration::v1::APIService registration = api::LocalApiService(each.group, each.version, "onstart");
    registration.mutable_spec()->set_group_priority_minimum(each.of_group);
    registration.mutable_spec()->set_version_priority(each.of_version);
    api::SetCondition(*registration.mutable_status()->mutable_conditions(), api::LocalAvailability(), now);
    AddInitial(objects, registration);
  }
}

// The manifests of extension servers bind their accounts to it.
rbac::v1::Role AuthenticationReaderRole() {
  rbac::v1::Role role;
  role.mutable_metadata()->set_namespace_("kube-system");
  role.mutable_metadata()->set_name("extension-apiserver-authentication-reader");
  (*role.mutable_metadata()->mutable_labels())["kubernetes.io/bootstrapping"] = "rbac-defaults";
  rbac::v1::PolicyRule& rule = *role.add_rules();
  for (const char* verb : {"get", "list", "watch"}) rule.add_verbs(verb);
  rule.add_api_groups("");
  rule.add_resources("configmaps");
  rule.add_resource_names("extension-apiserver-authentication");
  return role;
}

// A controller's role from an earlier release, with the rules that the controller has come to need. Nothing for any
// other object, or if none is missing.
std::optional<std::string> WithMissingRules(const api::Resource& resource, std::string_view stored,
                                            std::string_view wanted) {
  using rbac::v1::ClusterRole;
  if (&resource != &api::ResourceOf<ClusterRole>() || !api::MetaView(stored).name().starts_with("system:controller:"))
    return std::nullopt;
  auto role = api::Decode<ClusterRole>(stored);
  const auto needed = api::Decode<ClusterRole>(wanted);
  const int before = role.rules_size();
  for (const rbac::v1::PolicyRule& rule : needed.rules()) {
    const auto same = [&](const rbac::v1::PolicyRule& held) { return SameMessage(held, rule); };
    if (std::ranges::none_of(role.rules(), same)) *role.add_rules() = rule;
  }
  const bool frozen =
      api::ValueOf(role.metadata().annotations(), "rbac.authorization.kubernetes.io/autoupdate") == "false";
  return frozen || role.rules_size() == before ? std::nullopt : std::optional(api::Encode(role));
}

// The default ServiceCIDR, if the server was given another range than last time.
std::optional<std::string> WithCurrentRange(const api::Resource& resource, std::string_view stored,
                                            std::string_view wanted) {
  using networking::v1::ServiceCIDR;
  if (&resource != &api::ResourceOf<ServiceCIDR>()) return std::nullopt;
  auto cidr = api::Decode<ServiceCIDR>(stored);
  const auto current = api::Decode<ServiceCIDR>(wanted);
  if (Contains(cidr.spec().cidrs(), current.spec().cidrs(0))) return std::nullopt;
  *cidr.mutable_spec() = current.spec();
  return api::Encode(cidr);
}

}  // namespace

// These go straight into the store: they are known to be valid, and start-up has no time for the whole pipeline.
Result<> Bootstrap(Registry& registry, std::string_view service_cluster_ip_range, StandardStorageClass standard) {
  // A test suite starts many clusters.
  static const auto* const kAccessObjects = new InitialObjects(DefaultAccessObjects());
  static const auto* const kFlowControlObjects = new InitialObjects(DefaultFlowControlObjects());
  InitialObjects objects = *kAccessObjects;
  for (const char* name : {"default", "kube-node-lease", "kube-public", "kube-system"})
    AddInitialNamespace(objects, name);
  const std::string address = SKIFF_TRY(FirstAddressIn(service_cluster_ip_range));
  AddInitial(objects, ApiService(address));
  for (const SystemPriorityClass& system : kSystemPriorityClasses) AddInitial(objects, InitialPriorityClass(system));
  if (standard == StandardStorageClass::kCreate) AddInitial(objects, InitialStorageClass(registry));
  objects.insert(objects.end(), kFlowControlObjects->begin(), kFlowControlObjects->end());
  const Time now = registry.clock().Now();
  AddBuiltinApiServices(objects, now);
  AddInitial(objects, AuthenticationReaderRole());
  if (const auto range = api::IpRange::Parse(service_cluster_ip_range))
    AddInitial(objects, InitialServiceCidr(*range, now));

  const Bytes audit = AuditRecord({{"system:apiserver"}, {.verb = client::Verb::kCreate}, "skiff"}, now);
  std::vector<storage::Mutation> missing;
  for (const auto& [resource, object] : objects) {
    const api::MetaView view(object);
    std::string key = KeyOf(*resource, view.namespace_name(), view.name());
    if (const storage::RecordPtr stored = registry.store().Get(key)) {
      std::optional<std::string> updated = WithMissingRules(*resource, stored->value, object);
      if (!updated) updated = WithCurrentRange(*resource, stored->value, object);
      if (updated) missing.push_back({std::move(key), stored->revision, std::move(updated), audit});
      continue;
    }
    missing.push_back({std::move(key), 0, api::WithIdentity(object, registry.random().Uid(), now), audit});
  }

  Result<> outcome;
  ForEachConcurrently(missing.size(), missing.size(), [&](size_t index) {
    const Result<storage::Event> written = registry.store().Write(std::move(missing[index]));
    // A conflict is another server that started at the same moment.
    if (!written.ok() && !written.Is(Reason::kConflict)) outcome = written.error();
  });
  return outcome;
}

}  // namespace skiff::apiserver
