#include <algorithm>
#include <set>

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

// `at` is the list's path: Kubernetes leaves the index out for these fields.
void ValidateMountOptions(const core::v1::VolumeMount& mount, bool privileged, const FieldPath& at) {
  at("subPath").EmptyOr(mount.sub_path(), CheckDescendingPath);
  at("subPathExpr").EmptyOr(mount.sub_path_expr(), CheckDescendingPath);
  const std::string& propagation = mount.mount_propagation();
  if (mount.has_mount_propagation())
    at("mountPropagation").OneOf(propagation, {"Bidirectional", "HostToContainer", "None"});
  if (propagation == "Bidirectional" && !privileged)
    at("mountPropagation").Forbidden("Bidirectional is for privileged containers only");
  if (!mount.has_recursive_read_only() || mount.recursive_read_only() == "Disabled") return;
  const FieldPath recursive = at("recursiveReadOnly");
  if (!recursive.OneOf(mount.recursive_read_only(), {"Disabled", "Enabled", "IfPossible"})) return;
  if (!mount.read_only()) recursive.Forbidden("may only be specified when readOnly is true");
  if (mount.has_mount_propagation() && propagation != "None")
    recursive.Forbidden("may only be specified when mountPropagation is None or not specified");
}

void ValidateMounts(const core::v1::Container& container, const FieldPath& parent, const SeenNames& volumes) {
  SeenNames paths;
  ForEachAt(container.volume_mounts(), parent, "volumeMounts",
            [&](const core::v1::VolumeMount& mount, const FieldPath& at) {
              at("name").Present(mount.name());
              if (!volumes.Has(mount.name())) at("name").NotFound(mount.name());
              at("mountPath").Present(mount.mount_path());
              if (!paths.Insert(mount.mount_path())) at("mountPath").Invalid(mount.mount_path(), "must be unique");
              for (const core::v1::VolumeDevice& device : container.volume_devices()) {
                constexpr std::string_view kInDevices = "must not already exist in volumeDevices";
                if (device.name() == mount.name()) at("name").Invalid(mount.name(), kInDevices);
                if (device.device_path() == mount.mount_path()) at("mountPath").Invalid(mount.mount_path(), kInDevices);
              }
              if (!mount.sub_path().empty() && !mount.sub_path_expr().empty())
                at("subPathExpr").Invalid(mount.sub_path_expr(), "subPathExpr and subPath are mutually exclusive");
              ValidateMountOptions(mount, container.security_context().privileged(), parent("volumeMounts"));
            });
}

struct PodVolumeNames {
  PodVolumeNames(const core::v1::PodSpec& pod, const SeenNames& valid) : all(valid) {
    for (const core::v1::Volume& volume : pod.volumes()) {
      const core::v1::VolumeSource& source = volume.volume_source();
      if (source.has_persistent_volume_claim() || source.has_ephemeral()) claimed.Insert(volume.name());
    }
  }

  const SeenNames& all;
  SeenNames claimed;
};

void ValidateDevices(const core::v1::Container& container, const FieldPath& parent, const PodVolumeNames& volumes) {
  if (container.volume_devices().empty()) return;
  SeenNames names;
  SeenNames paths;
  for (const core::v1::VolumeMount& mount : container.volume_mounts()) {
    names.Insert(mount.name());
    paths.Insert(mount.mount_path());
  }
  constexpr std::string_view kTaken = "must be unique among volumeDevices and volumeMounts";
  ForEachAt(container.volume_devices(), parent, "volumeDevices", [&](const auto& device, const FieldPath& at) {
    at("name").Present(device.name());
    if (!volumes.all.Has(device.name())) {
      at("name").NotFound(device.name());
    } else if (!volumes.claimed.Has(device.name())) {
      at("name").Invalid(device.name(), "a block device must come from a persistentVolumeClaim or ephemeral volume");
    }
    if (!names.Insert(device.name())) at("name").Invalid(device.name(), kTaken);
    at("devicePath").PresentAnd(device.device_path(), CheckNoBacksteps);
    if (!paths.Insert(device.device_path())) at("devicePath").Invalid(device.device_path(), kTaken);
  });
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

void ValidateResizePolicies(const core::v1::Container& container, const core::v1::PodSpec& pod,
                            const FieldPath& parent) {
  const FieldPath at = parent("resizePolicy");
  SeenNames resources;
  ForEachAt(container.resize_policy(), parent, "resizePolicy", [&](const auto& policy, const FieldPath& here) {
    resources.Unique(policy.resource_name(), here);
    if (at.Present(policy.resource_name())) at.OneOf(policy.resource_name(), {"cpu", "memory"});
    if (at.Present(policy.restart_policy())) at.OneOf(policy.restart_policy(), {"NotRequired", "RestartContainer"});
    if (pod.restart_policy() == "Never" && policy.restart_policy() != "NotRequired")
      at.Invalid(policy.restart_policy(), "must be 'NotRequired' when `restartPolicy` is 'Never'");
  });
}

void ValidateContainer(const core::v1::Container& container, const core::v1::PodSpec& pod, const FieldPath& at,
                       const PodVolumeNames& volumes) {
  at("name").PresentAnd(container.name(), api::CheckDnsLabel);
  at("image").Present(container.image());
  at("terminationMessagePolicy").OneOf(container.termination_message_policy(), {"File", "FallbackToLogsOnError"});
  ValidateContainerPorts(container, at);
  ValidateEnvironment(container, at);
  ValidateMounts(container, at, volumes.all);
  at("imagePullPolicy").OneOf(container.image_pull_policy(), {"Always", "IfNotPresent", "Never"});
  ValidateDevices(container, at, volumes);
  ValidateResizePolicies(container, pod, at);
}

// `names` are those of the other containers, which alone can be targets.
void ValidateEphemeralContainers(const core::v1::PodSpec& spec, const FieldPath& parent, const PodVolumeNames& volumes,
                                 const SeenNames& names) {
  const auto forbid = [](std::initializer_list<std::pair<std::string_view, bool>> fields, const FieldPath& at) {
    ForbidSetFields(fields, "cannot be set for an Ephemeral Container", at);
  };
  SeenNames own_names;
  ForEachAt(spec.ephemeral_containers(), parent, "ephemeralContainers", [&](const auto& each, const FieldPath& at) {
    const core::v1::Container container = api::AsContainer(each);
    ValidateContainer(container, spec, at, volumes);
    const std::string& name = each.ephemeral_container_common().name();
    if (names.Has(name) || !own_names.Insert(name)) at("name").Duplicate(name);
    const std::string& target = each.target_container_name();
    if (!target.empty() && !names.Has(target)) at("targetContainerName").NotFound(target);
    forbid({{"ports", !container.ports().empty()},
            {"resources", container.resources().ByteSizeLong() > 0},
            {"resizePolicy", !container.resize_policy().empty()},
            {"livenessProbe", container.has_liveness_probe()},
            {"readinessProbe", container.has_readiness_probe()},
            {"startupProbe", container.has_startup_probe()},
            {"lifecycle", container.has_lifecycle()}},
           at);
    ForEachAt(container.volume_mounts(), at, "volumeMounts", [&](const auto& mount, const FieldPath& here) {
      forbid({{"subPath", !mount.sub_path().empty()}, {"subPathExpr", !mount.sub_path_expr().empty()}}, here);
    });
  });
}

void ValidateHostPorts(const core::v1::PodSpec& spec, const FieldPath& parent) {
  std::set<std::string> taken;
  const auto take_ports = [&](const core::v1::Container& container, const FieldPath& owner) {
    ForEachAt(container.ports(), owner, "ports", [&](const core::v1::ContainerPort& port, const FieldPath& at) {
      if (port.host_port() == 0) return;
      const std::string address = fmt::format("{}/{}/{}", port.protocol(), port.host_ip(), port.host_port());
      if (!taken.insert(address).second) at("hostPort").Duplicate(address);
    });
  };
  ForEachAt(spec.containers(), parent, "containers", take_ports);
  // Init containers run one at a time.
  ForEachAt(spec.init_containers(), parent, "initContainers", [&](const auto& container, const FieldPath& owner) {
    taken.clear();
    take_ports(container, owner);
  });
  if (!spec.host_network()) return;
  ForEachAt(spec.containers(), parent, "containers", [](const core::v1::Container& container, const FieldPath& owner) {
    ForEachAt(container.ports(), owner, "ports", [](const core::v1::ContainerPort& port, const FieldPath& at) {
      if (port.host_port() != 0 && port.host_port() != port.container_port())
        at("hostPort").Invalid(port.host_port(), "must match `containerPort` when `hostNetwork` is true");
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
    const std::string_view key = subscript.substr(1, subscript.size() - 3);
    at.Satisfies(map == "metadata.labels" ? std::string(key) : Lower(key), api::CheckQualifiedName);
  } else if (!Contains(kPodFields, path)) {
    at("fieldPath").Invalid(path, "field label not supported");
  } else {
    at("fieldPath").OneOf(path, supported);
  }
}

void ValidateResourceFieldRef(const core::v1::ResourceFieldSelector& selector, const FieldPath& at) {
  const std::string& resource = selector.resource();
  if (!at("resource").Present(resource)) return;
  const bool huge_pages = resource.starts_with("limits.hugepages-") || resource.starts_with("requests.hugepages-");
  if (!huge_pages && !at("resource")
                          .OneOf(resource, {"limits.cpu", "limits.ephemeral-storage", "limits.memory", "requests.cpu",
                                            "requests.ephemeral-storage", "requests.memory"})) {
    return;
  }
  static constexpr std::string_view kByteUnits[] = {"1k",  "1M",  "1G",  "1T",  "1P",  "1E",
                                                    "1Ki", "1Mi", "1Gi", "1Ti", "1Pi", "1Ei"};
  const std::string& divisor = selector.divisor().text();
  if (divisor.empty() || divisor == "0" || divisor == "1") return;
  if (resource.ends_with(".cpu")) {
    if (divisor != "1m") at("divisor").Invalid(divisor, "must be 1m or 1 for cpu");
  } else if (!Contains(kByteUnits, divisor)) {
    at("divisor").Invalid(divisor, "must be 1, or one of a unit such as 1k or 1Mi");
  }
}

void ValidateContainers(const core::v1::PodSpec& spec, const FieldPath& at, const SeenNames& volumes) {
  const PodVolumeNames volume_names(spec, volumes);
  if (spec.containers().empty()) at("containers").Required();
  const int64_t grace_period = spec.termination_grace_period_seconds();
  SeenNames names;
  ForEachAt(spec.containers(), at, "containers", [&](const core::v1::Container& container, const FieldPath& here) {
    ValidateContainer(container, spec, here, volume_names);
    names.Unique(container.name(), here("name"));
    ValidateProbesAndHooks(container, grace_period, here);
  });
  ForEachAt(
      spec.init_containers(), at, "initContainers", [&](const core::v1::Container& container, const FieldPath& here) {
        ValidateContainer(container, spec, here, volume_names);
        names.Unique(container.name(), here("name"));
        if (container.has_restart_policy() && here("restartPolicy").OneOf(container.restart_policy(), {"Always"})) {
          ValidateProbesAndHooks(container, grace_period, here);
        } else {
          ForbidProbesAndHooks(container, here);
        }
      });
  ValidateEphemeralContainers(spec, at, volume_names, names);
  ValidateHostPorts(spec, at);
}

}  // namespace skiff::apiserver
