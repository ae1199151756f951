#include "apiserver/kinds/disabled_fields.h"

#include <google/protobuf/descriptor.h>

#include <algorithm>
#include <set>

#include "api/schema.h"
#include "apiserver/validation/ratcheting.h"
#include "proto/core/v1/pod.pb.h"

namespace skiff::apiserver {
namespace {

using google::protobuf::FieldDescriptor;

// Whether the field is set anywhere within the message.
bool UsesField(const api::Message& message, const FieldDescriptor* wanted) {
  const google::protobuf::Reflection& reflection = *message.GetReflection();
  std::vector<const FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  return std::ranges::any_of(fields, [&](const FieldDescriptor* field) {
    if (field == wanted) return true;
    if (field->message_type() == nullptr) return false;
    if (!field->is_repeated()) return UsesField(reflection.GetMessage(message, field), wanted);
    for (int i = 0; i < reflection.FieldSize(message, field); ++i) {
      if (UsesField(reflection.GetRepeatedMessage(message, field, i), wanted)) return true;
    }
    return false;
  });
}

bool FieldIsInUse(const Change& change, const FieldDescriptor* field) {
  if (change.old != nullptr) return UsesField(*change.old, field);
  const StoredController controller = StoredController::Of(change);
  return controller.object && UsesField(*controller.object, field);
}

void DropFromContainer(const DisabledFields& disabled, auto& container, bool init, const FieldPath& at) {
  if (container.has_restart_policy() && (!init || container.restart_policy() != "Always")) {
    container.clear_restart_policy();
    disabled.Warn(at("restartPolicy"), "ContainerRestartRules");
  }
  if (!container.restart_policy_rules().empty())
    disabled.Drop(container, "restartPolicyRules", "ContainerRestartRules", at);
  if (container.lifecycle().has_stop_signal() &&
      disabled.Drop(*container.mutable_lifecycle(), "stopSignal", "ContainerStopSignals", at("lifecycle")) &&
      container.lifecycle().ByteSizeLong() == 0) {
    container.clear_lifecycle();
  }
  for (int i = 0; i < container.env_size(); ++i) {
    if (container.env(i).value_from().has_file_key_ref())
      disabled.Drop(*container.mutable_env(i)->mutable_value_from(), "fileKeyRef", "EnvFiles",
                    at("env", i)("valueFrom"));
  }
}

void DropFromProjection(const DisabledFields& disabled, core::v1::ProjectedVolumeSource& projected,
                        const FieldPath& parent) {
  for (int i = 0; i < projected.sources_size(); ++i) {
    core::v1::VolumeProjection& source = *projected.mutable_sources(i);
    const FieldPath at = parent("projected.sources", i);
    if (source.has_cluster_trust_bundle())
      disabled.Drop(source, "clusterTrustBundle", "ClusterTrustBundleProjection", at);
    if (source.has_pod_certificate()) disabled.Drop(source, "podCertificate", "PodCertificateRequest", at);
  }
}

// An image volume goes whole, with its mounts.
void DropFromVolumes(const DisabledFields& disabled, core::v1::PodSpec& spec, const FieldPath& parent) {
  std::set<std::string> images;
  for (int i = 0; i < spec.volumes_size(); ++i) {
    core::v1::VolumeSource& source = *spec.mutable_volumes(i)->mutable_volume_source();
    const FieldPath at = parent("volumes", i);
    if (source.has_projected()) DropFromProjection(disabled, *source.mutable_projected(), at);
    if (source.has_image() && disabled.Drop(source, "image", "ImageVolume", at)) images.insert(spec.volumes(i).name());
  }
  if (images.empty()) return;
  const auto erase_named = [&](auto& list) {
    const auto named = [&](const auto& each) { return images.contains(each.name()); };
    list.erase(std::remove_if(list.begin(), list.end(), named), list.end());
  };
  erase_named(*spec.mutable_volumes());
  for (auto& container : *spec.mutable_containers()) erase_named(*container.mutable_volume_mounts());
  for (auto& container : *spec.mutable_init_containers()) erase_named(*container.mutable_volume_mounts());
}

}  // namespace

bool DisabledFields::Drop(api::Message& holder, std::string_view name, std::string_view gate,
                          const FieldPath& at) const {
  const auto number = static_cast<int>(api::SchemaOf(holder).Find(name)->number);
  const FieldDescriptor* field = holder.GetDescriptor()->FindFieldByNumber(number);
  if (FieldIsInUse(change_, field)) return false;
  holder.GetReflection()->ClearField(&holder, field);
  Warn(at(name), gate);
  return true;
}

void DisabledFields::Warn(const FieldPath& field, std::string_view gate) const {
  change_.call.Warn(
      fmt::format("{} is dropped, as on Kubernetes 1.34, where the feature gate {} is off", field.Text(), gate));
}

void DisabledFields::DropFromPodStatus(core::v1::PodStatus& status, const FieldPath& at) const {
  if (status.has_extended_resource_claim_status())
    Drop(status, "extendedResourceClaimStatus", "DRAExtendedResource", at);
  const auto drop_from = [&](auto& containers, std::string_view name) {
    for (int i = 0; i < containers.size(); ++i) {
      if (!containers[i].allocated_resources_status().empty())
        Drop(containers[i], "allocatedResourcesStatus", "ResourceHealthStatus", at(name, i));
    }
  };
  drop_from(*status.mutable_container_statuses(), "containerStatuses");
  drop_from(*status.mutable_init_container_statuses(), "initContainerStatuses");
  drop_from(*status.mutable_ephemeral_container_statuses(), "ephemeralContainerStatuses");
}

void DisabledFields::DropFromPod(core::v1::PodSpec& spec, const FieldPath& at) const {
  if (spec.has_hostname_override()) Drop(spec, "hostnameOverride", "HostnameOverride", at);
  for (int i = 0; i < spec.containers_size(); ++i)
    DropFromContainer(*this, *spec.mutable_containers(i), /*init=*/false, at("containers", i));
  for (int i = 0; i < spec.init_containers_size(); ++i)
    DropFromContainer(*this, *spec.mutable_init_containers(i), /*init=*/true, at("initContainers", i));
  for (int i = 0; i < spec.ephemeral_containers_size(); ++i) {
    DropFromContainer(*this, *spec.mutable_ephemeral_containers(i)->mutable_ephemeral_container_common(),
                      /*init=*/false, at("ephemeralContainers", i));
  }
  DropFromVolumes(*this, spec, at);
}

}  // namespace skiff::apiserver
