#include "containers/pod/unsupported.h"

#include <fmt/format.h>
#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>

#include <algorithm>
#include <initializer_list>
#include <string_view>

#include "api/ephemeral_container.h"
#include "base/text.h"
#include "containers/services/routes.h"

namespace skiff::containers {
namespace {

constexpr std::string_view kOnlyTcpAndUdp = "only TCP and UDP are forwarded";

class FieldAudit {
 public:
  std::vector<std::string> lines;

  void Flag(bool applies, std::string_view path, std::string_view field, std::string_view instead = "it is ignored") {
    if (applies) lines.push_back(fmt::format("{}.{} is not supported: {}", path, field, instead));
  }

  // Listing what is honoured means that a field added to the schema later cannot pass in silence.
  void AllowOnly(const google::protobuf::Message& message, std::string_view path, std::string_view honoured,
                 std::string_view instead = "it is ignored") {
    std::vector<const google::protobuf::FieldDescriptor*> present;
    message.GetReflection()->ListFields(message, &present);
    const std::vector<std::string_view> names = Split(honoured, ' ');
    for (const auto* field : present) Flag(!Contains(names, field->json_name()), path, field->json_name(), instead);
  }

  void CheckVolume(const core::v1::VolumeSource& source, const std::string& path) {
    AllowOnly(source, path, "hostPath emptyDir secret configMap downwardAPI projected persistentVolumeClaim ephemeral",
              "an empty folder that lasts as long as the pod stands in");
    Flag(!source.empty_dir().medium().empty(), path, "emptyDir.medium", "the folder is on the data folder's disk");
    Flag(source.empty_dir().has_size_limit(), path, "emptyDir.sizeLimit");
    for (const core::v1::VolumeProjection& part : source.projected().sources()) {
      AllowOnly(part, path + ".projected.sources", "secret configMap downwardAPI serviceAccountToken",
                "its file is left out");
    }
  }

  void CheckHostPorts(const core::v1::Container& container, const std::string& path) {
    for (const core::v1::ContainerPort& port : container.ports()) {
      if (port.host_port() == 0) continue;
      const std::string at = fmt::format("{}.ports{{{}}}", path, port.container_port());
      Flag(!IsForwarded(port.protocol()), at, "protocol", kOnlyTcpAndUdp);
      Flag(!port.host_ip().empty() && !IsLoopback(port.host_ip()), at, "hostIP", "the address is 127.0.0.1");
    }
  }

  void CheckContainer(const core::v1::Container& container, const std::string& path) {
    AllowOnly(container, path,
              "name image command args workingDir ports env envFrom resources volumeMounts livenessProbe "
              "readinessProbe startupProbe lifecycle terminationMessagePath terminationMessagePolicy imagePullPolicy "
              "securityContext stdin stdinOnce tty restartPolicy resizePolicy");
    AllowOnly(container.security_context(), path + ".securityContext",
              "capabilities privileged runAsUser runAsGroup runAsNonRoot readOnlyRootFilesystem "
              "allowPrivilegeEscalation seccompProfile");
    Flag(container.security_context().seccomp_profile().has_localhost_profile(), path,
         "securityContext.seccompProfile.localhostProfile");
    Flag(!container.resources().claims().empty(), path, "resources.claims");
    for (const auto& [resource, amount] : container.resources().limits()) {
      Flag(resource != "cpu" && resource != "memory", path, "resources.limits." + resource);
    }
    for (const core::v1::EnvVar& variable : container.env()) {
      Flag(variable.value_from().has_file_key_ref(), path,
           fmt::format("env{{{}}}.valueFrom.fileKeyRef", variable.name()));
    }
    for (const core::v1::VolumeMount& mount : container.volume_mounts()) {
      const std::string at = fmt::format("{}.volumeMounts{{{}}}", path, mount.name());
      Flag(mount.has_mount_propagation() && mount.mount_propagation() != "None", at, "mountPropagation");
      Flag(mount.recursive_read_only() == "Enabled", at, "recursiveReadOnly");
    }
  }
};

}  // namespace

std::vector<std::string> UnsupportedFields(const core::v1::Pod& pod) {
  const core::v1::PodSpec& spec = pod.spec();
  FieldAudit audit;
  audit.AllowOnly(spec, "spec",
                  "volumes containers initContainers restartPolicy terminationGracePeriodSeconds activeDeadlineSeconds "
                  "dnsPolicy dnsConfig hostNetwork hostPID hostIPC shareProcessNamespace securityContext hostname "
                  "subdomain hostAliases readinessGates enableServiceLinks os hostUsers setHostnameAsFQDN "
                  "automountServiceAccountToken serviceAccountName serviceAccount imagePullSecrets ephemeralContainers "
                  // These are for the scheduler.
                  "nodeName nodeSelector affinity schedulerName tolerations priorityClassName priority "
                  "preemptionPolicy topologySpreadConstraints schedulingGates overhead");
  audit.AllowOnly(
      spec.security_context(), "spec.securityContext",
      "runAsUser runAsGroup runAsNonRoot supplementalGroups fsGroup fsGroupChangePolicy sysctls seccompProfile");
  audit.Flag(spec.security_context().seccomp_profile().has_localhost_profile(), "spec.securityContext",
             "seccompProfile.localhostProfile");
  audit.Flag(spec.has_host_users() && !spec.host_users(), "spec", "hostUsers");
  audit.Flag(spec.host_network() && spec.dns_policy() == "ClusterFirstWithHostNet", "spec", "dnsPolicy",
             "the host's network has no Services");

  for (const core::v1::Volume& volume : spec.volumes()) {
    audit.CheckVolume(volume.volume_source(), fmt::format("spec.volumes{{{}}}", volume.name()));
  }
  for (const bool init : {true, false}) {
    for (const core::v1::Container& container : init ? spec.init_containers() : spec.containers()) {
      const std::string path = fmt::format("spec.{}{{{}}}", init ? "initContainers" : "containers", container.name());
      audit.CheckContainer(container, path);
      audit.Flag(container.has_restart_policy() && (!init || container.restart_policy() != "Always"), path,
                 "restartPolicy");
      if (!spec.host_network()) audit.CheckHostPorts(container, path);
    }
  }
  for (const core::v1::EphemeralContainer& ephemeral : spec.ephemeral_containers()) {
    const core::v1::Container container = api::AsContainer(ephemeral);
    audit.CheckContainer(container, fmt::format("spec.ephemeralContainers{{{}}}", container.name()));
  }
  return std::move(audit.lines);
}

std::vector<std::string> UnsupportedFields(const core::v1::Service& service) {
  const core::v1::ServiceSpec& spec = service.spec();
  FieldAudit audit;
  audit.Flag(!spec.external_ips().empty(), "spec", "externalIPs");
  audit.Flag(!spec.load_balancer_ip().empty(), "spec", "loadBalancerIP", "the address is 127.0.0.1");
  audit.Flag(!spec.load_balancer_source_ranges().empty(), "spec", "loadBalancerSourceRanges");
  for (const core::v1::ServicePort& port : spec.ports()) {
    audit.Flag(!IsForwarded(port.protocol()) && HasClusterIp(service), "spec",
               fmt::format("ports{{{}}}.protocol", port.port()), kOnlyTcpAndUdp);
  }
  return std::move(audit.lines);
}

}  // namespace skiff::containers
