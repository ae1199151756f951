#include "apiserver/validation/pod_status.h"

#include "apiserver/validation/addresses.h"

namespace skiff::apiserver {
namespace {

using ContainerStatuses = google::protobuf::RepeatedPtrField<core::v1::ContainerStatus>;

void ValidateAddressesOfPod(const auto& addresses, std::string_view name, const FieldPath& status) {
  ForEachAt(addresses, status, name,
            [](const auto& address, const FieldPath& at) { at.Satisfies(address.ip(), CheckIpAddress); });
  if (addresses.size() > 2 || (addresses.size() == 2 && !AreOfBothFamilies(addresses[0].ip(), addresses[1].ip())))
    status(name).Invalid("may specify no more than one IP for each IP family");
}

// A container that has ended stays so, unless `restarts` says that it is to start again.
void ValidateEndedContainers(const ContainerStatuses& now, const ContainerStatuses& before, std::string_view name,
                             const FieldPath& status, const auto& restarts) {
  SeenNames not_ended;
  for (const core::v1::ContainerStatus& container : now) {
    if (!container.state().has_terminated()) not_ended.Insert(container.name());
  }
  ForEachAt(before, status, name, [&](const core::v1::ContainerStatus& old, const FieldPath& at) {
    if (old.state().has_terminated() && !restarts(old) && not_ended.Has(old.name()))
      at("state").Forbidden("may not be transitioned to non-terminated state");
  });
}

void ValidateContainerTransitions(const core::v1::Pod& pod, const core::v1::PodStatus& old, const FieldPath& at) {
  const std::string& policy = pod.spec().restart_policy();
  const auto restarts = [&](const core::v1::ContainerStatus& ended) {
    return policy == "Always" || (policy == "OnFailure" && ended.state().terminated().exit_code() != 0);
  };
  SeenNames sidecars;
  for (const core::v1::Container& container : pod.spec().init_containers()) {
    if (container.restart_policy() == "Always") sidecars.Insert(container.name());
  }
  const auto init_restarts = [&](const core::v1::ContainerStatus& ended) {
    return restarts(ended) || sidecars.Has(ended.name());
  };
  const core::v1::PodStatus& status = pod.status();
  ValidateEndedContainers(status.container_statuses(), old.container_statuses(), "containerStatuses", at, restarts);
  ValidateEndedContainers(status.init_container_statuses(), old.init_container_statuses(), "initContainerStatuses", at,
                          init_restarts);
  ValidateEndedContainers(status.ephemeral_container_statuses(), old.ephemeral_container_statuses(),
                          "ephemeralContainerStatuses", at, [](const auto& /*ended*/) { return false; });
}

void ValidateContainerUsers(const ContainerStatuses& containers, std::string_view name, const core::v1::PodSpec& spec,
                            const FieldPath& status) {
  ForEachAt(containers, status, name, [&](const core::v1::ContainerStatus& container, const FieldPath& parent) {
    if (!container.user().has_linux()) return;
    const FieldPath at = parent("user.linux");
    if (spec.os().name() == "windows") return at.Forbidden("cannot be set for a windows pod");
    at("uid").Between(container.user().linux().uid(), 0, INT32_MAX);
    at("gid").Between(container.user().linux().gid(), 0, INT32_MAX);
    ForEachAt(container.user().linux().supplemental_groups(), at, "supplementalGroups",
              [](int64_t group, const FieldPath& here) { here.Between(group, 0, INT32_MAX); });
  });
}

void ValidateClaimStatusesOfPod(const core::v1::Pod& pod, const FieldPath& status) {
  if (pod.status().resource_claim_statuses().empty()) return;
  SeenNames claims;
  for (const core::v1::PodResourceClaim& claim : pod.spec().resource_claims()) claims.Insert(claim.name());
  SeenNames seen;
  ForEachAt(pod.status().resource_claim_statuses(), status, "resourceClaimStatuses",
            [&](const auto& claim, const FieldPath& at) {
              if (!claims.Has(claim.name()))
                at("name").Invalid(claim.name(), "must match the name of an entry in `spec.resourceClaims`");
              seen.Unique(claim.name(), at("name"));
              // Kubernetes blames the wrong field.
              if (claim.has_resource_claim_name())
                at("name").Satisfies(claim.resource_claim_name(), api::CheckDnsSubdomain);
            });
}

}  // namespace

void ValidatePodStatusUpdate(const core::v1::Pod& pod, const core::v1::Pod& old, const FieldPath& at) {
  const core::v1::PodStatus& status = pod.status();
  at("qosClass").Immutable(status.qos_class() == old.status().qos_class());
  at("observedGeneration").AtLeast(status.observed_generation(), 0);
  at("nominatedNodeName").EmptyOr(status.nominated_node_name(), api::CheckDnsSubdomain);
  ForEachAt(status.conditions(), at, "conditions", [](const auto& condition, const FieldPath& here) {
    here("Type").Satisfies(condition.type(), api::CheckQualifiedName);  // The capital is Kubernetes'.
    here("observedGeneration").AtLeast(condition.observed_generation(), 0);
  });
  ValidateAddressesOfPod(status.pod_ips(), "podIPs", at);
  ValidateAddressesOfPod(status.host_ips(), "hostIPs", at);
  if (!status.host_ips().empty() && status.host_ips(0).ip() != status.host_ip())
    at("hostIPs", 0)("ip").Invalid(status.host_ips(0).ip(), "must be equal to `hostIP`");
  ValidateContainerTransitions(pod, old.status(), at);
  ValidateContainerUsers(status.container_statuses(), "containerStatuses", pod.spec(), at);
  ValidateContainerUsers(status.init_container_statuses(), "initContainerStatuses", pod.spec(), at);
  ValidateContainerUsers(status.ephemeral_container_statuses(), "ephemeralContainerStatuses", pod.spec(), at);
  ValidateClaimStatusesOfPod(pod, at);
}

}  // namespace skiff::apiserver
