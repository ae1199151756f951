#include "controllers/scheduler/framework/pod_info.h"

#include <initializer_list>

#include "api/pod_resources.h"
#include "api/wire.h"

namespace skiff::controllers::scheduler {
namespace {

void AddHostPorts(const core::v1::Container& container, std::vector<core::v1::ContainerPort>& ports) {
  for (const core::v1::ContainerPort& port : container.ports()) {
    if (port.host_port() > 0) ports.push_back(port);
  }
}

void ReadAffinityTerms(const auto& affinity, int sign, std::vector<AffinityTerm>& required, PodInfo& info) {
  const auto add = [&](std::vector<AffinityTerm>& terms, const core::v1::PodAffinityTerm& term, int32_t weight) {
    terms.push_back({PodSelector(term, info.identity), term.topology_key(), weight});
    const Buckets& buckets = terms.back().selector.buckets();
    info.term_buckets.insert(info.term_buckets.end(), buckets.begin(), buckets.end());
  };
  for (const auto& term : affinity.required_during_scheduling_ignored_during_execution()) add(required, term, 0);
  for (const auto& preferred : affinity.preferred_during_scheduling_ignored_during_execution()) {
    add(info.preferred_terms, preferred.pod_affinity_term(), sign * preferred.weight());
  }
}

std::string OnlyFields(std::string_view message, std::initializer_list<uint32_t> numbers) {
  std::string kept;
  api::wire::Reader reader(message);
  for (api::wire::Field field; reader.Next(field);) {
    if (Contains(numbers, field.number)) kept += field.whole;
  }
  return kept;
}

void AppendSpecField(std::string& spec, const api::wire::Field& field) {
  using core::v1::Affinity;
  using core::v1::Container;
  using core::v1::PodSpec;
  const auto keep_only = [&](std::initializer_list<uint32_t> numbers) {
    api::wire::AppendDelimited(spec, field.number, OnlyFields(field.bytes, numbers));
  };
  switch (field.number) {
    case PodSpec::kVolumesFieldNumber: {
      constexpr uint32_t kSource = core::v1::Volume::kVolumeSourceFieldNumber;
      constexpr uint32_t kClaim = core::v1::VolumeSource::kPersistentVolumeClaimFieldNumber;
      if (!api::wire::Dig(field.bytes, {kSource, kClaim}).empty()) keep_only({kSource});
      break;
    }
    case PodSpec::kContainersFieldNumber:
    case PodSpec::kInitContainersFieldNumber:
      keep_only({Container::kPortsFieldNumber, Container::kResourcesFieldNumber, Container::kRestartPolicyFieldNumber});
      break;
    case PodSpec::kAffinityFieldNumber:
      keep_only({Affinity::kPodAffinityFieldNumber, Affinity::kPodAntiAffinityFieldNumber});
      break;
    case PodSpec::kPriorityFieldNumber:
    case PodSpec::kOverheadFieldNumber:
    case PodSpec::kResourcesFieldNumber:
      spec += field.whole;
      break;
    default:
      break;
  }
}

}  // namespace

PodInfo::PodInfo(const core::v1::Pod& pod)
    : identity(pod.metadata()), priority(pod.spec().priority()), requests(api::PodRequests(pod.spec())) {
  const core::v1::PodSpec& spec = pod.spec();
  if (const meta::v1::OwnerReference* owner = api::ControllerOf(pod.metadata())) controller_uid = owner->uid();
  requests["pods"] = api::ResourceQuantity::Units(1);
  for (const core::v1::Container& container : spec.containers()) AddHostPorts(container, host_ports);
  for (const core::v1::Container& container : spec.init_containers()) {
    if (container.restart_policy() == "Always") AddHostPorts(container, host_ports);
  }
  for (const core::v1::Volume& volume : spec.volumes()) {
    const std::string& claim = volume.volume_source().persistent_volume_claim().claim_name();
    if (!claim.empty()) claim_paths.push_back(PathOf(identity.namespace_name, claim));
  }
  ReadAffinityTerms(spec.affinity().pod_affinity(), 1, required_affinity, *this);
  ReadAffinityTerms(spec.affinity().pod_anti_affinity(), -1, required_anti_affinity, *this);
}

std::string PodInfoFields(const Object& pod) {
  using meta::v1::ObjectMeta;
  std::string spec;
  api::wire::Reader reader(SpecBytes(pod));
  for (api::wire::Field field; reader.Next(field);) AppendSpecField(spec, field);
  std::string fields;
  api::wire::AppendDelimited(
      fields, core::v1::Pod::kMetadataFieldNumber,
      OnlyFields(pod.meta().bytes(), {ObjectMeta::kNamespaceFieldNumber, ObjectMeta::kLabelsFieldNumber,
                                      ObjectMeta::kOwnerReferencesFieldNumber}));
  api::wire::AppendDelimited(fields, core::v1::Pod::kSpecFieldNumber, spec);
  return fields;
}

}  // namespace skiff::controllers::scheduler
