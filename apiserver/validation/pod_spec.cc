#include "apiserver/validation/pod_spec.h"

#include <set>

#include "apiserver/validation/addresses.h"

namespace skiff::apiserver {
namespace {

void ValidatePodDns(const core::v1::PodSpec& spec, const FieldPath& at) {
  at("dnsPolicy").OneOf(spec.dns_policy(), {"ClusterFirstWithHostNet", "ClusterFirst", "Default", "None"});
  const core::v1::PodDNSConfig& config = spec.dns_config();
  if (spec.dns_policy() == "None" && config.nameservers().empty()) {
    at(spec.has_dns_config() ? "dnsConfig.nameservers" : "dnsConfig").Required("`dnsPolicy` None needs a nameserver");
  }
  if (config.nameservers_size() > 3) at("dnsConfig.nameservers").Invalid("must not have more than 3 nameservers");
  ForEachAt(config.nameservers(), at, "dnsConfig.nameservers",
            [](const std::string& address, const FieldPath& here) { here.Satisfies(address, CheckIpAddress); });
  ForEachAt(config.options(), at, "dnsConfig.options",
            [](const auto& option, const FieldPath& here) { here.Present(option.name()); });
  at("hostname").EmptyOr(spec.hostname(), api::CheckDnsLabel);
  at("subdomain").EmptyOr(spec.subdomain(), api::CheckDnsLabel);
  ForEachAt(spec.host_aliases(), at, "hostAliases", [](const core::v1::HostAlias& alias, const FieldPath& here) {
    here("ip").Satisfies(alias.ip(), CheckIpAddress);
    ForEachAt(alias.hostnames(), here, "hostnames",
              [](const std::string& name, const FieldPath& place) { place.Satisfies(name, api::CheckDnsSubdomain); });
  });
}

void ValidatePodSecurity(const core::v1::PodSpec& spec, const FieldPath& at) {
  const core::v1::PodSecurityContext& context = spec.security_context();
  ValidateSecurityIdentity(context, at);
  at("fsGroup").Between(context.fs_group(), 0, INT32_MAX);
  ForEachAt(context.supplemental_groups(), at, "supplementalGroups",
            [](int64_t group, const FieldPath& here) { here.Between(group, 0, INT32_MAX); });
  if (context.has_fs_group_change_policy()) {
    at("fsGroupChangePolicy").OneOf(context.fs_group_change_policy(), {"Always", "OnRootMismatch"});
  }
  SeenNames sysctls;
  ForEachAt(context.sysctls(), at, "sysctls", [&](const core::v1::Sysctl& sysctl, const FieldPath& here) {
    if (here("name").Present(sysctl.name())) sysctls.Unique(sysctl.name(), here("name"));
  });
  if (spec.share_process_namespace() && spec.host_pid()) {
    at("shareProcessNamespace").Invalid("ShareProcessNamespace and HostPID cannot both be enabled");
  }
}

void WarnAboutVariables(const core::v1::Container& container, std::string_view path, std::string_view list, int index,
                        Call& call) {
  SeenNames names;
  for (int i = 0; i < container.env_size(); ++i) {
    if (names.Insert(container.env(i).name())) continue;
    call.Warn(fmt::format("{}.{}[{}].env[{}]: hides previous definition of {}; an apply that removes one removes both",
                          path, list, index, i, Quoted(container.env(i).name())));
  }
}

void WarnAboutPorts(const core::v1::Container& container, std::string_view path, std::string_view list, int index,
                    Call& call) {
  if (container.ports_size() < 2) return;
  std::set<std::pair<int32_t, std::string_view>> seen;
  for (int i = 0; i < container.ports_size(); ++i) {
    if (seen.emplace(container.ports(i).container_port(), container.ports(i).protocol()).second) continue;
    call.Warn(fmt::format("{}.{}[{}].ports[{}]: duplicate port definition", path, list, index, i));
  }
}

void WarnAboutFractionalBytes(const ResourceList& amounts, std::string_view path, std::string_view list, int index,
                              std::string_view part, Call& call) {
  for (const auto& [name, amount] : amounts) {
    if ((name != "memory" && name != "ephemeral-storage") || !amount.text().ends_with('m')) continue;
    call.Warn(fmt::format("{}.{}[{}].resources.{}[{}]: fractional byte value {} is invalid, must be an integer", path,
                          list, index, part, name, Quoted(amount.text())));
  }
}

}  // namespace

void ValidatePodSpec(const core::v1::PodSpec& spec, const FieldPath& at, const SeenNames& claimed_volumes) {
  SeenNames volumes = claimed_volumes;
  ValidateVolumes(spec, at, volumes);
  ValidateContainers(spec, at, volumes);
  at("restartPolicy").OneOf(spec.restart_policy(), {"Always", "OnFailure", "Never"});
  ValidatePodDns(spec, at);
  ValidatePodSecurity(spec, at("securityContext"));
  ValidatePlacement(spec, at);
  at("serviceAccountName").EmptyOr(spec.service_account_name(), api::CheckDnsSubdomain);
  if (spec.has_active_deadline_seconds())
    at("activeDeadlineSeconds").Between(spec.active_deadline_seconds(), 1, INT32_MAX);
  if (spec.has_runtime_class_name())
    at("runtimeClassName").Satisfies(spec.runtime_class_name(), api::CheckDnsSubdomain);
  if (spec.has_os()) at("os").OneOf(spec.os().name(), {"linux", "windows"});
  ForEachAt(spec.readiness_gates(), at, "readinessGates", [](const auto& gate, const FieldPath& here) {
    here("conditionType").Satisfies(gate.condition_type(), api::CheckQualifiedName);
  });
}

void ValidatePodTemplate(const core::v1::PodTemplateSpec& pod, const FieldPath& at, const SeenNames& claimed_volumes) {
  ValidateLabels(pod.metadata().labels(), at("labels"));
  ValidateAnnotations(pod.metadata().annotations(), at("annotations"));
  ValidatePodSpec(pod.spec(), at("spec"), claimed_volumes);
  if (!pod.spec().ephemeral_containers().empty()) {
    at("spec.ephemeralContainers").Forbidden("ephemeral containers not allowed in pod template");
  }
}

void WarnAboutPodSpec(const core::v1::PodSpec& spec, std::string_view path, Call& call) {
  const auto look_at = [&](const auto& containers, std::string_view list) {
    for (int i = 0; i < containers.size(); ++i) {
      WarnAboutVariables(containers[i], path, list, i, call);
      WarnAboutPorts(containers[i], path, list, i, call);
      WarnAboutFractionalBytes(containers[i].resources().limits(), path, list, i, "limits", call);
      WarnAboutFractionalBytes(containers[i].resources().requests(), path, list, i, "requests", call);
    }
  };
  look_at(spec.init_containers(), "initContainers");
  look_at(spec.containers(), "containers");
}

}  // namespace skiff::apiserver
