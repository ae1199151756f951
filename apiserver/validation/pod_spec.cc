#include "apiserver/validation/pod_spec.h"

#include <set>

#include "apiserver/validation/addresses.h"
#include "apiserver/validation/annotated_list.h"
#include "apiserver/validation/profile_annotations.h"
#include "apiserver/validation/security_context.h"
#include "base/text.h"

namespace skiff::apiserver {
namespace {

// The root, or a subdomain whose labels may have underscores within, and one before a first letter or digit.
std::string_view CheckSearchDomain(std::string_view text) {
  if (text == ".") return "";
  std::string plain(text.substr(0, text.size() - (text.ends_with('.') ? 1 : 0)));
  for (size_t i = 0; i + 1 < plain.size(); ++i) {
    const bool first = i == 0 || plain[i - 1] == '.';
    if (plain[i] == '_' && !Contains(std::string_view(first ? "._-" : "."), plain[i + 1])) plain[i] = 'a';
  }
  return api::CheckDnsSubdomain(plain);
}

void ValidateSearchDomains(const core::v1::PodDNSConfig& config, const FieldPath& spec) {
  size_t bytes = 0;
  ForEachAt(config.searches(), spec, "dnsConfig.searches", [&](const std::string& domain, const FieldPath& at) {
    at.Satisfies(domain, CheckSearchDomain);
    bytes += domain.size() + (bytes == 0 ? 0 : 1);
  });
  if (config.searches_size() > 32 || bytes > 2048)
    spec("dnsConfig.searches").Invalid("must not have more than 32 search paths, or 2048 characters");
}

void ValidatePodDns(const core::v1::PodSpec& spec, const FieldPath& at) {
  at("dnsPolicy").OneOf(spec.dns_policy(), {"ClusterFirstWithHostNet", "ClusterFirst", "Default", "None"});
  const core::v1::PodDNSConfig& config = spec.dns_config();
  if (spec.dns_policy() == "None" && config.nameservers().empty()) {
    at(spec.has_dns_config() ? "dnsConfig.nameservers" : "dnsConfig").Required("`dnsPolicy` None needs a nameserver");
  }
  if (config.nameservers_size() > 3) at("dnsConfig.nameservers").Invalid("must not have more than 3 nameservers");
  ForEachAt(config.nameservers(), at, "dnsConfig.nameservers",
            [](const std::string& address, const FieldPath& here) { here.Satisfies(address, CheckIpAddress); });
  ValidateSearchDomains(config, at);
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

void ValidatePodSpec(const core::v1::PodSpec& spec, const FieldPath& at) {
  ValidateContainers(spec, at, ValidateVolumes(spec, at));
  ValidatePodResources(spec, at);
  at("restartPolicy").OneOf(spec.restart_policy(), {"Always", "OnFailure", "Never"});
  ValidatePodDns(spec, at);
  ValidateSecurityContexts(spec, at);
  ValidatePlacement(spec, at);
  at("serviceAccountName").EmptyOr(spec.service_account_name(), api::CheckDnsSubdomain);
  if (spec.has_active_deadline_seconds())
    at("activeDeadlineSeconds").Between(spec.active_deadline_seconds(), 1, INT32_MAX);
  if (spec.has_runtime_class_name())
    at("runtimeClassName").Satisfies(spec.runtime_class_name(), api::CheckDnsSubdomain);
  ForEachAt(spec.readiness_gates(), at, "readinessGates", [](const auto& gate, const FieldPath& here) {
    here("conditionType").Satisfies(gate.condition_type(), api::CheckQualifiedName);
  });
}

void ValidatePodAnnotations(const api::StringMap& annotations, const core::v1::PodSpec& spec, const FieldPath& at) {
  for (const auto& [key, value] : annotations) {
    if (key == "kubernetes.io/config.mirror" && spec.node_name().empty())
      at.Key(key).Invalid(value, "must set spec.nodeName if mirror pod annotation is set");
    if (key == "scheduler.alpha.kubernetes.io/tolerations") {
      const auto annotated = ReadAnnotatedList<core::v1::PodSpec>(annotations, key, "tolerations", at);
      ForEachAt(annotated.tolerations(), at, key, ValidateToleration);
    }
    if (key != "controller.kubernetes.io/pod-deletion-cost") continue;
    if (!ParseInteger<int32_t>(value) || (value.starts_with('0') && value != "0"))
      at.Key(key).Invalid(value, "must be a 32bit integer");
  }
  ValidateProfileAnnotations(annotations, spec, at);
}

void ValidatePodTemplate(const core::v1::PodTemplateSpec& pod, const FieldPath& at) {
  ValidateLabels(pod.metadata().labels(), at("labels"));
  ValidateAnnotations(pod.metadata().annotations(), at("annotations"));
  ValidatePodAnnotations(pod.metadata().annotations(), pod.spec(), at("annotations"));
  ValidatePodSpec(pod.spec(), at("spec"));
  ValidateSeccompAgreement(pod.metadata().annotations(), pod.spec(), at("spec"));
  ValidateAppArmorAgreement(pod.metadata().annotations(), pod.spec(), at("spec"));
  if (!pod.spec().ephemeral_containers().empty()) {
    at("spec.ephemeralContainers").Forbidden("ephemeral containers not allowed in pod template");
  }
}

void WarnAboutHostname(const meta::v1::ObjectMeta& metadata, Call& call) {
  const std::string_view mistake = api::CheckDnsLabel(metadata.name());
  if (mistake.empty()) return;
  call.Warn(
      fmt::format("metadata.name: pods get their names and hostnames from it, so a DNS label is safer: {}", mistake));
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
