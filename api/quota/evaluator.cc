#include "api/quota/evaluator.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <memory>
#include <set>

#include "api/codec.h"
#include "api/codec/former_form.h"
#include "api/object.h"
#include "api/pod_resources.h"
#include "base/text.h"
#include "proto/core/v1/claim.pb.h"
#include "proto/core/v1/service.pb.h"
#include "proto/resource/v1/claim.pb.h"

namespace skiff::api {
namespace {

using ScopeRequirement = core::v1::ScopedResourceSelectorRequirement;

constexpr std::string_view kObjectCountPrefix = "count/";
constexpr std::string_view kRequestsPrefix = "requests.";
constexpr std::string_view kStorageClassInfix = ".storageclass.storage.k8s.io/";
constexpr std::string_view kDevicesOfClassSuffix = ".deviceclass.resource.k8s.io/devices";
constexpr std::string_view kComputeResources[] = {"cpu", "memory", "ephemeral-storage"};
// These are counted under their bare names too.
constexpr std::string_view kPlainlyCounted[] = {
    "configmaps", "persistentvolumeclaims", "replicationcontrollers", "resourcequotas", "secrets", "services"};

bool IsHugePages(std::string_view name) { return name.starts_with("hugepages-"); }
bool IsExtendedResource(std::string_view name) {
  return Contains(name, '/') && name.find("kubernetes.io/") == std::string_view::npos;
}

bool IsChargedToPods(std::string_view name) {
  if (name.starts_with("limits.")) return Contains(kComputeResources, Cut(name, '.').second);
  const bool requested = name.starts_with(kRequestsPrefix);
  const std::string_view bare = requested ? name.substr(kRequestsPrefix.size()) : name;
  return name == "pods" || Contains(kComputeResources, bare) || IsHugePages(bare) ||
         (requested && IsExtendedResource(bare));
}

ResourceList ComputeUsage(const ResourceList& requests, const ResourceList& limits) {
  ResourceList usage;
  for (const auto& [name, amount] : requests) {
    if (Contains(kComputeResources, name) || IsHugePages(name)) usage[name] = amount;
    if (const std::string requested = fmt::format("{}{}", kRequestsPrefix, name); IsChargedToPods(requested))
      usage[requested] = amount;
  }
  for (const auto& [name, amount] : limits) {
    if (Contains(kComputeResources, name)) usage["limits." + name] = amount;
  }
  return usage;
}

// `value` is empty if the object has none.
bool MeetsRequirement(const ScopeRequirement& requirement, const std::string& value) {
  const bool listed = !value.empty() && Contains(requirement.values(), value);
  if (requirement.operator_() == "In") return listed;
  if (requirement.operator_() == "NotIn") return !listed;
  return value.empty() == (requirement.operator_() == "DoesNotExist");
}

bool LooksAcrossNamespaces(const auto& affinity) {
  const auto crosses = [](const core::v1::PodAffinityTerm& term) {
    return !term.namespaces().empty() || term.has_namespace_selector();
  };
  return std::ranges::any_of(affinity.required_during_scheduling_ignored_during_execution(), crosses) ||
         std::ranges::any_of(affinity.preferred_during_scheduling_ignored_during_execution(), crosses,
                             &core::v1::WeightedPodAffinityTerm::pod_affinity_term);
}

bool IsPodInScope(const core::v1::Pod& pod, const ScopeRequirement& requirement) {
  const std::string& scope = requirement.scope_name();
  const core::v1::PodSpec& spec = pod.spec();
  if (scope == "Terminating") return spec.has_active_deadline_seconds();
  if (scope == "NotTerminating") return !spec.has_active_deadline_seconds();
  if (scope == "BestEffort") return pod.status().qos_class() == "BestEffort";
  if (scope == "NotBestEffort") return pod.status().qos_class() != "BestEffort";
  if (scope == "PriorityClass") return MeetsRequirement(requirement, spec.priority_class_name());
  return scope == "CrossNamespacePodAffinity" && (LooksAcrossNamespaces(spec.affinity().pod_affinity()) ||
                                                  LooksAcrossNamespaces(spec.affinity().pod_anti_affinity()));
}

// A claim that is being modified has up to three classes, and any of them will do.
bool IsClaimInScope(const core::v1::PersistentVolumeClaim& claim, const ScopeRequirement& requirement) {
  if (requirement.scope_name() != "VolumeAttributesClass") return false;
  std::set<std::string> classes = {claim.spec().volume_attributes_class_name(),
                                   claim.status().current_volume_attributes_class_name(),
                                   claim.status().modify_volume_status().target_volume_attributes_class_name()};
  if (classes.size() > 1) classes.erase("");
  return std::ranges::any_of(classes, [&](const std::string& name) { return MeetsRequirement(requirement, name); });
}

bool IsInScopes(const core::v1::ResourceQuotaSpec& quota, const auto& meets) {
  return std::ranges::all_of(quota.scope_selector().match_expressions(), meets) &&
         std::ranges::all_of(quota.scopes(), [&](const std::string& scope) {
           ScopeRequirement exists;
           exists.set_scope_name(scope);
           exists.set_operator_("Exists");
           return meets(exists);
         });
}

bool HasScopes(const core::v1::ResourceQuotaSpec& quota) {
  return !quota.scopes().empty() || !quota.scope_selector().match_expressions().empty();
}

ResourceList ObjectCountUsage(const Resource& resource) {
  ResourceList usage;
  usage[fmt::format("{}{}", kObjectCountPrefix, resource.stored_as)] = ResourceQuantity::Units(1);
  if (Contains(kPlainlyCounted, resource.stored_as)) usage[resource.stored_as] = ResourceQuantity::Units(1);
  return usage;
}

void AddPodCharge(const core::v1::Pod& pod, QuotaCharge& charge) {
  if (pod.status().phase() == "Succeeded" || pod.status().phase() == "Failed") return;
  charge.usage["pods"] = ResourceQuantity::Units(1);
  charge.usage += ComputeUsage(PodRequests(pod), PodLimits(pod));
  if (!pod.metadata().has_deletion_timestamp()) return;
  meta::v1::Time lapse = pod.metadata().deletion_timestamp();
  lapse.set_seconds(lapse.seconds() + pod.metadata().deletion_grace_period_seconds() + 1);
  charge.lapses_at = TimeOf(lapse);
}

void AddServiceUsage(const core::v1::ServiceSpec& spec, ResourceList& usage) {
  const bool balanced = spec.type() == "LoadBalancer";
  if (!balanced && spec.type() != "NodePort") return;
  const bool allocates = !spec.has_allocate_load_balancer_node_ports() || spec.allocate_load_balancer_node_ports();
  usage["services.nodeports"] = ResourceQuantity::Units(std::ranges::count_if(
      spec.ports(), [&](const core::v1::ServicePort& port) { return allocates || port.node_port() != 0; }));
  if (balanced) usage["services.loadbalancers"] = ResourceQuantity::Units(1);
}

// A claim whose request was lowered after a failed expansion still counts with what was allocated.
void AddClaimUsage(const core::v1::PersistentVolumeClaim& claim, ResourceList& usage) {
  const ResourceQuantity storage = std::max(ResourceList(claim.spec().resources().requests()).Get("storage"),
                                            ResourceList(claim.status().allocated_resources()).Get("storage"));
  usage["requests.storage"] = storage;
  std::string_view name = ValueOf(claim.metadata().annotations(), "volume.beta.kubernetes.io/storage-class");
  if (name.empty()) name = claim.spec().storage_class_name();
  if (name.empty()) return;
  usage[fmt::format("{}{}requests.storage", name, kStorageClassInfix)] = storage;
  usage[fmt::format("{}{}persistentvolumeclaims", name, kStorageClassInfix)] = ResourceQuantity::Units(1);
}

// A request is charged for the most that it could be given of each class.
void AddDeviceUsage(const resource::v1::DeviceClaim& claim, ResourceList& usage) {
  constexpr int64_t kMostDevicesOfClaim = 32;
  for (const resource::v1::DeviceRequest& request : claim.requests()) {
    ResourceList most;
    const auto allow_for = [&](const auto& choice) {
      ResourceQuantity& devices = most[fmt::format("{}{}", choice.device_class_name(), kDevicesOfClassSuffix)];
      const int64_t count = choice.allocation_mode() == "All" ? kMostDevicesOfClaim : choice.count();
      devices = std::max(devices, ResourceQuantity::Units(count));
    };
    if (request.has_exactly()) allow_for(request.exactly());
    std::ranges::for_each(request.first_available(), allow_for);
    usage += most;
  }
}

}  // namespace

std::string_view CollectionChargedFor(std::string_view name) {
  if (name.starts_with(kObjectCountPrefix)) {
    const std::string_view collection = name.substr(kObjectCountPrefix.size());
    return collection == "events" || collection == "events.events.k8s.io" ? "" : collection;
  }
  if (Contains(kPlainlyCounted, name)) return name;
  if (name == "services.nodeports" || name == "services.loadbalancers") return "services";
  if (const size_t infix = name.find(kStorageClassInfix); infix != std::string_view::npos) {
    const std::string_view measure = name.substr(infix + kStorageClassInfix.size());
    return measure == "requests.storage" || measure == "persistentvolumeclaims" ? "persistentvolumeclaims" : "";
  }
  if (name.ends_with(kDevicesOfClassSuffix)) return "resourceclaims.resource.k8s.io";
  if (name == "requests.storage") return "persistentvolumeclaims";
  return IsChargedToPods(name) ? "pods" : "";
}

QuotaCharge ChargeOf(const core::v1::ResourceQuotaSpec& quota, const Resource& resource, const Message& object) {
  QuotaCharge charge{ObjectCountUsage(resource)};
  if (const auto* pod = dynamic_cast<const core::v1::Pod*>(&object)) {
    if (!IsInScopes(quota, [&](const ScopeRequirement& scope) { return IsPodInScope(*pod, scope); })) return {};
    AddPodCharge(*pod, charge);
  } else if (const auto* claim = dynamic_cast<const core::v1::PersistentVolumeClaim*>(&object)) {
    if (!IsInScopes(quota, [&](const ScopeRequirement& scope) { return IsClaimInScope(*claim, scope); })) return {};
    AddClaimUsage(*claim, charge.usage);
  } else if (HasScopes(quota)) {
    return {};
  } else if (const auto* service = dynamic_cast<const core::v1::Service*>(&object)) {
    AddServiceUsage(service->spec(), charge.usage);
  } else if (const auto* devices = dynamic_cast<const resource::v1::ResourceClaim*>(&object)) {
    AddDeviceUsage(devices->spec().devices(), charge.usage);
  }
  return charge;
}

QuotaCharge ChargeOf(const core::v1::ResourceQuotaSpec& quota, const Resource& resource, std::string_view object) {
  const Message& prototype = *resource.type.prototype;
  // The other kinds are only counted, so an empty object does as well as the real one.
  if (&prototype != &core::v1::Pod::default_instance() && &prototype != &core::v1::Service::default_instance() &&
      &prototype != &core::v1::PersistentVolumeClaim::default_instance() &&
      &prototype != &resource::v1::ResourceClaim::default_instance()) {
    return ChargeOf(quota, resource, prototype);
  }
  const std::unique_ptr<Message> decoded(prototype.New());
  const std::optional<std::string> converted = FromFormerForm(resource.type, object);
  Decode(WithoutManagedFields(converted ? *converted : object), *decoded);
  return ChargeOf(quota, resource, *decoded);
}

std::vector<std::string> UnspecifiedResources(const ResourceList& hard, const Message& object) {
  const auto* pod = dynamic_cast<const core::v1::Pod*>(&object);
  std::vector<std::string> lines;
  if (pod == nullptr || !pod->spec().resources().requests().empty() || !pod->spec().resources().limits().empty())
    return lines;
  for (const std::string_view name :
       {"cpu", "limits.cpu", "limits.memory", "memory", "requests.cpu", "requests.memory"}) {
    if (!hard.Has(name)) continue;
    std::set<std::string_view> silent;
    for (const auto* containers : {&pod->spec().containers(), &pod->spec().init_containers()}) {
      for (const core::v1::Container& container : *containers) {
        const auto& stated = container.resources();
        if (!ComputeUsage(ResourceList(stated.requests()), ResourceList(stated.limits())).Has(name))
          silent.insert(container.name());
      }
    }
    if (!silent.empty()) lines.push_back(fmt::format("{} for: {}", name, fmt::join(silent, ",")));
  }
  return lines;
}

}  // namespace skiff::api
