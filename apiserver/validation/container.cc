#include <algorithm>
#include <set>

#include "api/quantity.h"
#include "apiserver/validation/pod_spec.h"
#include "base/text.h"

namespace skiff::apiserver {
namespace {

std::string_view CheckVariableName(std::string_view name) {
  const bool printable = std::ranges::all_of(name, [](char c) { return c >= ' ' && c <= '~' && c != '='; });
  return printable ? "" : "a valid environment variable name must consist of printable ASCII characters other than '='";
}

std::string_view CheckHttpHeaderName(std::string_view name) {
  const auto allowed = [](unsigned char c) { return std::isalnum(c) != 0 || c == '-'; };
  return !name.empty() && std::ranges::all_of(name, allowed) ? ""
                                                             : "a valid HTTP header has only letters, digits and '-'";
}

bool IsExtendedResource(std::string_view name) {
  return Contains(name, '/') && name.find("kubernetes.io/") == std::string_view::npos;
}

void ValidateContainerPorts(const core::v1::Container& container, const FieldPath& parent) {
  SeenNames names;
  ForEachAt(container.ports(), parent, "ports", [&](const core::v1::ContainerPort& port, const FieldPath& at) {
    if (!port.name().empty() && at("name").Satisfies(port.name(), api::CheckPortName))
      names.Unique(port.name(), at("name"));
    if (port.container_port() == 0) {
      at("containerPort").Required();
    } else {
      at("containerPort").Port(port.container_port());
    }
    if (port.host_port() != 0) at("hostPort").Port(port.host_port());
    ValidateProtocol(port.protocol(), at("protocol"));
  });
}

void ValidateKeySelector(const auto& selector, const FieldPath& at) {
  at("name").Satisfies(selector.local_object_reference().name(), api::CheckDnsSubdomain);
  at("key").PresentAnd(selector.key(), api::CheckConfigKey);
}

void ValidateVariableSource(const core::v1::EnvVar& variable, const FieldPath& at) {
  const core::v1::EnvVarSource& source = variable.value_from();
  if (source.has_field_ref()) {
    ValidateFieldRef(source.field_ref(),
                     {"metadata.name", "metadata.namespace", "metadata.uid", "spec.nodeName", "spec.serviceAccountName",
                      "status.hostIP", "status.hostIPs", "status.podIP", "status.podIPs"},
                     at("fieldRef"));
  }
  if (source.has_resource_field_ref()) ValidateResourceFieldRef(source.resource_field_ref(), at("resourceFieldRef"));
  if (source.has_config_map_key_ref()) ValidateKeySelector(source.config_map_key_ref(), at("configMapKeyRef"));
  if (source.has_secret_key_ref()) ValidateKeySelector(source.secret_key_ref(), at("secretKeyRef"));
  const int sources = source.has_field_ref() + source.has_resource_field_ref() + source.has_config_map_key_ref() +
                      source.has_secret_key_ref() + source.has_file_key_ref();
  if (sources == 0) {
    at.Invalid("", "must specify one of: `fieldRef`, `resourceFieldRef`, `configMapKeyRef` or `secretKeyRef`");
  } else if (!variable.value().empty()) {
    at.Invalid("", "may not be specified when `value` is not empty");
  } else if (sources > 1) {
    at.Invalid("", "may not have more than one field specified at a time");
  }
}

void ValidateEnvironment(const core::v1::Container& container, const FieldPath& parent) {
  ForEachAt(container.env(), parent, "env", [](const core::v1::EnvVar& variable, const FieldPath& at) {
    at("name").PresentAnd(variable.name(), CheckVariableName);
    if (variable.has_value_from()) ValidateVariableSource(variable, at("valueFrom"));
  });
  ForEachAt(container.env_from(), parent, "envFrom", [&](const core::v1::EnvFromSource& source, const FieldPath& at) {
    at("prefix").Satisfies(source.prefix(), CheckVariableName);
    if (source.has_config_map_ref()) {
      at("configMapRef.name")
          .PresentAnd(source.config_map_ref().local_object_reference().name(), api::CheckDnsSubdomain);
    }
    if (source.has_secret_ref()) {
      at("secretRef.name").PresentAnd(source.secret_ref().local_object_reference().name(), api::CheckDnsSubdomain);
    }
    if (source.has_config_map_ref() == source.has_secret_ref()) {
      parent("envFrom").Invalid("", "must specify exactly one of `configMapRef` and `secretRef`");
    }
  });
}

void ValidateMounts(const core::v1::Container& container, const FieldPath& parent, const SeenNames& volumes) {
  SeenNames paths;
  ForEachAt(container.volume_mounts(), parent, "volumeMounts",
            [&](const core::v1::VolumeMount& mount, const FieldPath& at) {
              at("name").Present(mount.name());
              if (!volumes.Has(mount.name())) at("name").NotFound(mount.name());
              at("mountPath").Present(mount.mount_path());
              if (!paths.Insert(mount.mount_path())) at("mountPath").Invalid(mount.mount_path(), "must be unique");
              // Kubernetes leaves the index out of these paths.
              parent("volumeMounts.subPath").EmptyOr(mount.sub_path(), CheckDescendingPath);
              parent("volumeMounts.subPathExpr").EmptyOr(mount.sub_path_expr(), CheckDescendingPath);
              if (!mount.sub_path().empty() && !mount.sub_path_expr().empty()) {
                at("subPathExpr").Invalid(mount.sub_path_expr(), "subPathExpr and subPath are mutually exclusive");
              }
              if (!mount.has_mount_propagation()) return;
              const FieldPath propagation = parent("volumeMounts.mountPropagation");
              propagation.OneOf(mount.mount_propagation(), {"Bidirectional", "HostToContainer", "None"});
              if (mount.mount_propagation() == "Bidirectional" && !container.security_context().privileged()) {
                propagation.Forbidden("Bidirectional is for privileged containers only");
              }
            });
  ForEachAt(container.volume_devices(), parent, "volumeDevices", [&](const auto& device, const FieldPath& at) {
    if (at("name").Present(device.name()) && !volumes.Has(device.name())) at("name").NotFound(device.name());
    at("devicePath").Present(device.device_path());
  });
}

void ValidateRequirements(const core::v1::ResourceRequirements& resources, const FieldPath& at) {
  ValidateContainerAmounts(resources.limits(), at("limits"));
  ValidateContainerAmounts(resources.requests(), at("requests"));
  for (const auto& [name, request] : resources.requests()) {
    const bool exact = !MayOvercommit(name);
    const auto limit = resources.limits().find(name);
    if (limit == resources.limits().end()) {
      if (exact) at("limits").Required("Limit must be set for non overcommitable resources");
      continue;
    }
    const auto order = api::CompareQuantities(request.text(), limit->second.text());
    if (exact ? std::is_neq(order) : std::is_gt(order)) {
      at("requests")
          .Invalid(request.text(), fmt::format("must be {}equal to {} limit of {}", exact ? "" : "less than or ", name,
                                               limit->second.text()));
    }
  }
}

// `last` names the action that only probes, or only hooks, have.
void ValidateAction(const auto& handler, std::string_view last, bool has_last, const FieldPath& at) {
  int count = 0;
  const auto chosen = [&](bool present, std::string_view name) {
    if (present && ++count > 1) at(name).Forbidden("may not specify more than 1 handler type");
    return present && count == 1;
  };
  if (chosen(handler.has_exec(), "exec") && handler.exec().command().empty()) at("exec.command").Required();
  if (chosen(handler.has_http_get(), "httpGet")) {
    ValidatePortOrName(handler.http_get().port(), at("httpGet.port"));
    at("httpGet.scheme").OneOf(handler.http_get().scheme(), {"HTTP", "HTTPS"});
    for (const auto& header : handler.http_get().http_headers()) {
      at("httpGet.httpHeaders").Satisfies(header.name(), CheckHttpHeaderName);
    }
  }
  if (chosen(handler.has_tcp_socket(), "tcpSocket"))
    ValidatePortOrName(handler.tcp_socket().port(), at("tcpSocket.port"));
  chosen(has_last, last);
  if (count == 0) at.Required("must specify a handler type");
}

enum class ProbeEffect { kRestarts, kGatesTraffic };

void ValidateProbe(const core::v1::Probe& probe, ProbeEffect effect, const FieldPath& at) {
  ValidateAction(probe.handler(), "grpc", probe.handler().has_grpc(), at);
  if (probe.handler().has_grpc()) at("grpc.port").Port(probe.handler().grpc().port());
  at("initialDelaySeconds").AtLeast(probe.initial_delay_seconds(), 0);
  at("timeoutSeconds").AtLeast(probe.timeout_seconds(), 0);
  at("periodSeconds").AtLeast(probe.period_seconds(), 0);
  at("successThreshold").AtLeast(probe.success_threshold(), 0);
  at("failureThreshold").AtLeast(probe.failure_threshold(), 0);
  if (effect == ProbeEffect::kRestarts && probe.success_threshold() != 1) {
    at("successThreshold").Invalid(probe.success_threshold(), "must be 1");
  }
  if (!probe.has_termination_grace_period_seconds()) return;
  const int64_t grace = probe.termination_grace_period_seconds();
  at("terminationGracePeriodSeconds").AtLeast(grace, 1);
  if (effect == ProbeEffect::kGatesTraffic)
    at("terminationGracePeriodSeconds").Invalid(grace, "must not be set for readinessProbes");
}

void ValidateProbesAndHooks(const core::v1::Container& container, int64_t grace_period, const FieldPath& at) {
  if (container.has_liveness_probe())
    ValidateProbe(container.liveness_probe(), ProbeEffect::kRestarts, at("livenessProbe"));
  if (container.has_readiness_probe())
    ValidateProbe(container.readiness_probe(), ProbeEffect::kGatesTraffic, at("readinessProbe"));
  if (container.has_startup_probe())
    ValidateProbe(container.startup_probe(), ProbeEffect::kRestarts, at("startupProbe"));
  const auto check_hook = [&](const core::v1::LifecycleHandler& hook, const FieldPath& here) {
    ValidateAction(hook, "sleep", hook.has_sleep(), here);
    if (hook.has_sleep()) here("sleep").Between(hook.sleep().seconds(), 0, grace_period);
  };
  if (container.lifecycle().has_post_start()) check_hook(container.lifecycle().post_start(), at("lifecycle.postStart"));
  if (container.lifecycle().has_pre_stop()) check_hook(container.lifecycle().pre_stop(), at("lifecycle.preStop"));
}

void ForbidProbesAndHooks(const core::v1::Container& container, const FieldPath& at) {
  constexpr std::string_view kWhy = "may not be set for init containers without restartPolicy=Always";
  if (container.has_lifecycle()) at("lifecycle").Forbidden(kWhy);
  if (container.has_liveness_probe()) at("livenessProbe").Forbidden(kWhy);
  if (container.has_readiness_probe()) at("readinessProbe").Forbidden(kWhy);
  if (container.has_startup_probe()) at("startupProbe").Forbidden(kWhy);
}

void ValidateContainerSecurity(const core::v1::SecurityContext& context, const FieldPath& at) {
  ValidateSecurityIdentity(context, at);
  if (context.has_proc_mount()) at("procMount").OneOf(context.proc_mount(), {"Default", "Unmasked"});
  const bool confined = context.has_allow_privilege_escalation() && !context.allow_privilege_escalation();
  if (confined && (context.privileged() || Contains(context.capabilities().add(), "CAP_SYS_ADMIN"))) {
    at.Invalid("cannot set `allowPrivilegeEscalation` to false together with `privileged` or CAP_SYS_ADMIN");
  }
}

void ValidateContainer(const core::v1::Container& container, const FieldPath& at, const SeenNames& volumes) {
  at("name").PresentAnd(container.name(), api::CheckDnsLabel);
  at("image").Present(container.image());
  at("terminationMessagePolicy").OneOf(container.termination_message_policy(), {"File", "FallbackToLogsOnError"});
  ValidateContainerPorts(container, at);
  ValidateEnvironment(container, at);
  ValidateMounts(container, at, volumes);
  at("imagePullPolicy").OneOf(container.image_pull_policy(), {"Always", "IfNotPresent", "Never"});
  ValidateRequirements(container.resources(), at("resources"));
  if (container.has_security_context()) ValidateContainerSecurity(container.security_context(), at("securityContext"));
  for (const auto& policy : container.resize_policy()) {
    at("resizePolicy").OneOf(policy.resource_name(), {"cpu", "memory"});
    at("resizePolicy").OneOf(policy.restart_policy(), {"NotRequired", "RestartContainer"});
  }
}

void ValidateHostPorts(const core::v1::PodSpec& spec, const FieldPath& parent) {
  std::set<std::string> taken;
  ForEachAt(spec.containers(), parent, "containers", [&](const core::v1::Container& container, const FieldPath& owner) {
    ForEachAt(container.ports(), owner, "ports", [&](const core::v1::ContainerPort& port, const FieldPath& at) {
      if (port.host_port() == 0) return;
      const std::string address = fmt::format("{}/{}/{}", port.protocol(), port.host_ip(), port.host_port());
      if (!taken.insert(address).second) at("hostPort").Duplicate(address);
      if (spec.host_network() && port.host_port() != port.container_port()) {
        at("hostPort").Invalid(port.host_port(), "must match `containerPort` when `hostNetwork` is true");
      }
    });
  });
}

}  // namespace

void ValidateProtocol(std::string_view protocol, const FieldPath& at) { at.OneOf(protocol, {"SCTP", "TCP", "UDP"}); }

void ValidatePortOrName(const meta::v1::IntOrString& port, const FieldPath& at) {
  if (port.type() == 0) {
    at.Port(port.int_val());
  } else {
    at.Satisfies(port.str_val(), api::CheckPortName);
  }
}

void ValidateResourceList(const ResourceList& resources, const FieldPath& at) {
  for (const auto& [name, amount] : resources) {
    at.Key(name).Satisfies(name, api::CheckQualifiedName);
    if (amount.text().starts_with('-')) at.Key(name).Invalid(amount.text(), "must be greater than or equal to 0");
  }
}

void ValidateContainerResourceName(std::string_view name, const FieldPath& at) {
  if (name == "cpu" || name == "memory" || name == "ephemeral-storage" || name.starts_with("hugepages-")) return;
  if (!Contains(name, '/')) at.Invalid(name, "must be a standard resource for containers");
}

void ValidateContainerAmounts(const ResourceList& amounts, const FieldPath& at) {
  ValidateResourceList(amounts, at);
  for (const auto& [name, amount] : amounts) {
    ValidateContainerResourceName(name, at.Key(name));
    if (IsExtendedResource(name) && amount.text().ends_with('m'))
      at.Key(name).Invalid(amount.text(), "must be an integer");
  }
}

bool MayOvercommit(std::string_view resource) {
  return !IsExtendedResource(resource) && !resource.starts_with("hugepages-");
}

void ValidateFieldRef(const core::v1::ObjectFieldSelector& selector, std::initializer_list<std::string_view> supported,
                      const FieldPath& at) {
  static constexpr std::string_view kPodFields[] = {
      "metadata.annotations", "metadata.labels",    "metadata.name",
      "metadata.namespace",   "metadata.uid",       "spec.nodeName",
      "spec.restartPolicy",   "spec.schedulerName", "spec.serviceAccountName",
      "status.hostIP",        "status.hostIPs",     "status.phase",
      "status.podIP",         "status.podIPs"};
  const std::string_view path = selector.field_path();
  if (!at("fieldPath").Present(path)) return;
  if (selector.api_version() != "v1")
    return at("fieldPath").Invalid(path, "unsupported pod version: " + selector.api_version());
  const auto [map, subscript] = Cut(path, '[');
  if ((map == "metadata.labels" || map == "metadata.annotations") && subscript.size() >= 3 &&
      subscript.starts_with('\'') && subscript.ends_with("']")) {
    at.Satisfies(Lower(subscript.substr(1, subscript.size() - 3)), api::CheckQualifiedName);
  } else if (!Contains(kPodFields, path)) {
    at("fieldPath").Invalid(path, "field label not supported");
  } else {
    at("fieldPath").OneOf(path, supported);
  }
}

void ValidateResourceFieldRef(const core::v1::ResourceFieldSelector& selector, const FieldPath& at) {
  const std::string& resource = selector.resource();
  if (resource.starts_with("limits.hugepages-") || resource.starts_with("requests.hugepages-")) return;
  if (!at("resource").Present(resource)) return;
  at("resource")
      .OneOf(resource, {"limits.cpu", "limits.ephemeral-storage", "limits.memory", "requests.cpu",
                        "requests.ephemeral-storage", "requests.memory"});
}

void ValidateContainers(const core::v1::PodSpec& spec, const FieldPath& at, const SeenNames& volumes) {
  if (spec.containers().empty()) at("containers").Required();
  const int64_t grace_period = spec.termination_grace_period_seconds();
  SeenNames names;
  ForEachAt(spec.containers(), at, "containers", [&](const core::v1::Container& container, const FieldPath& here) {
    ValidateContainer(container, here, volumes);
    names.Unique(container.name(), here("name"));
    ValidateProbesAndHooks(container, grace_period, here);
  });
  ForEachAt(
      spec.init_containers(), at, "initContainers", [&](const core::v1::Container& container, const FieldPath& here) {
        ValidateContainer(container, here, volumes);
        names.Unique(container.name(), here("name"));
        if (container.has_restart_policy() && here("restartPolicy").OneOf(container.restart_policy(), {"Always"})) {
          ValidateProbesAndHooks(container, grace_period, here);
        } else {
          ForbidProbesAndHooks(container, here);
        }
      });
  ValidateHostPorts(spec, at);
}

}  // namespace skiff::apiserver
