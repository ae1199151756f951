#include "apiserver/admission/pod_security_standards.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "api/ephemeral_container.h"
#include "base/text.h"

namespace skiff::apiserver::pod_security {
namespace {

// One check's look at a pod. Ephemeral containers are not looked at, since skiff lets no pod have any.
class Inspection {
 public:
  Inspection(const meta::v1::ObjectMeta& metadata, const core::v1::PodSpec& spec, int minor)
      : metadata(metadata), spec(spec), minor(minor) {}

  // Calls visit(container). What it reports is put down to that container.
  void ForEachContainer(auto visit) {
    for (const auto* containers : {&spec.init_containers(), &spec.containers()}) {
      for (const core::v1::Container& container : *containers) {
        container_ = &container;
        visit(container);
      }
    }
    for (const core::v1::EphemeralContainer& ephemeral : spec.ephemeral_containers()) {
      const core::v1::Container container = api::AsContainer(ephemeral);
      container_ = &container;
      visit(container);
    }
    container_ = nullptr;
  }

  // The same for the security contexts of the pod and of its containers.
  void ForEachSecurityContext(auto visit) {
    visit(spec.security_context());
    ForEachContainer([&](const core::v1::Container& container) { visit(container.security_context()); });
  }

  template <typename... Args>
  void Report(fmt::format_string<Args...> format, Args&&... args) {
    details.push_back((container_ != nullptr ? fmt::format("container {:?} ", container_->name()) : "pod ") +
                      fmt::format(format, std::forward<Args>(args)...));
  }

  // Since v1.25, a Windows pod need not set what only Linux has.
  bool IsWindows() const { return minor >= 25 && spec.os().name() == "windows"; }

  const meta::v1::ObjectMeta& metadata;
  const core::v1::PodSpec& spec;
  const int minor;
  std::vector<std::string> details;

 private:
  const core::v1::Container* container_ = nullptr;
};

// Of a seccomp or AppArmor profile.
bool Confines(std::string_view type) { return type == "RuntimeDefault" || type == "Localhost"; }

void CheckAppArmor(Inspection& pod) {
  pod.ForEachSecurityContext([&](const auto& context) {
    if (context.has_app_armor_profile() && !Confines(context.app_armor_profile().type()))
      pod.Report("must not set securityContext.appArmorProfile.type to {:?}", context.app_armor_profile().type());
  });
  for (const auto& [key, value] : pod.metadata.annotations()) {
    if (!key.starts_with("container.apparmor.security.beta.kubernetes.io/")) continue;
    if (!value.empty() && value != "runtime/default" && !value.starts_with("localhost/"))
      pod.Report("must not set the annotation {} to {:?}", key, value);
  }
}

void CheckAddedCapabilities(Inspection& pod, std::initializer_list<std::string_view> allowed) {
  pod.ForEachContainer([&](const core::v1::Container& container) {
    for (const std::string& capability : container.security_context().capabilities().add()) {
      if (!Contains(allowed, capability))
        pod.Report("must not include {:?} in securityContext.capabilities.add", capability);
    }
  });
}

void CheckBaselineCapabilities(Inspection& pod) {
  CheckAddedCapabilities(pod, {"AUDIT_WRITE", "CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL", "MKNOD",
                               "NET_BIND_SERVICE", "SETFCAP", "SETGID", "SETPCAP", "SETUID", "SYS_CHROOT"});
}

void CheckHostNamespaces(Inspection& pod) {
  if (pod.spec.host_network()) pod.Report("must not set hostNetwork=true");
  if (pod.spec.host_pid()) pod.Report("must not set hostPID=true");
  if (pod.spec.host_ipc()) pod.Report("must not set hostIPC=true");
}

void CheckHostPathVolumes(Inspection& pod) {
  for (const core::v1::Volume& volume : pod.spec.volumes()) {
    if (volume.volume_source().has_host_path()) pod.Report("must not have the volume {:?}", volume.name());
  }
}

void CheckHostPorts(Inspection& pod) {
  pod.ForEachContainer([&](const core::v1::Container& container) {
    for (const core::v1::ContainerPort& port : container.ports()) {
      if (port.host_port() != 0) pod.Report("must not use hostPort {}", port.host_port());
    }
  });
}

void CheckHandlerHosts(Inspection& pod) {
  const auto check = [&](const auto& handler, std::string_view name) {
    for (const std::string& host : {handler.http_get().host(), handler.tcp_socket().host()}) {
      if (!host.empty()) pod.Report("must not set the host {:?} in {}", host, name);
    }
  };
  pod.ForEachContainer([&](const core::v1::Container& container) {
    check(container.liveness_probe().handler(), "livenessProbe");
    check(container.readiness_probe().handler(), "readinessProbe");
    check(container.startup_probe().handler(), "startupProbe");
    check(container.lifecycle().post_start(), "lifecycle.postStart");
    check(container.lifecycle().pre_stop(), "lifecycle.preStop");
  });
}

void CheckPrivileged(Inspection& pod) {
  pod.ForEachContainer([&](const core::v1::Container& container) {
    if (container.security_context().privileged()) pod.Report("must not set securityContext.privileged=true");
  });
}

void CheckProcMount(Inspection& pod) {
  pod.ForEachContainer([&](const core::v1::Container& container) {
    const core::v1::SecurityContext& context = container.security_context();
    if (context.has_proc_mount() && context.proc_mount() != "Default")
      pod.Report("must not set securityContext.procMount to {:?}", context.proc_mount());
  });
}

void CheckSeLinux(Inspection& pod) {
  constexpr std::string_view kTypes[] = {"", "container_t", "container_init_t", "container_kvm_t"};
  pod.ForEachSecurityContext([&](const auto& context) {
    const core::v1::SELinuxOptions& options = context.se_linux_options();
    if (!Contains(kTypes, options.type()) && !(options.type() == "container_engine_t" && pod.minor >= 31))
      pod.Report("must not set securityContext.seLinuxOptions.type to {:?}", options.type());
    if (!options.user().empty()) pod.Report("must not set securityContext.seLinuxOptions.user");
    if (!options.role().empty()) pod.Report("must not set securityContext.seLinuxOptions.role");
  });
}

void CheckSeccompAnnotations(Inspection& pod) {
  const auto check = [&](const std::string& key) {
    const auto found = pod.metadata.annotations().find(key);
    if (found == pod.metadata.annotations().end()) return;
    const std::string& value = found->second;
    if (value != "runtime/default" && value != "docker/default" && !value.starts_with("localhost/"))
      pod.Report("must not set the annotation {} to {:?}", key, value);
  };
  check("seccomp.security.alpha.kubernetes.io/pod");
  pod.ForEachContainer([&](const core::v1::Container& container) {
    check("container.seccomp.security.alpha.kubernetes.io/" + container.name());
  });
}

void CheckBaselineSeccomp(Inspection& pod) {
  if (pod.minor < 19) return CheckSeccompAnnotations(pod);
  pod.ForEachSecurityContext([&](const auto& context) {
    if (context.has_seccomp_profile() && !Confines(context.seccomp_profile().type()))
      pod.Report("must not set securityContext.seccompProfile.type to {:?}", context.seccomp_profile().type());
  });
}

void CheckSysctls(Inspection& pod) {
  constexpr std::pair<std::string_view, int> kSafeSince[] = {
      {"kernel.shm_rmid_forced", 0},
      {"net.ipv4.ip_local_port_range", 0},
      {"net.ipv4.ip_unprivileged_port_start", 0},
      {"net.ipv4.ping_group_range", 0},
      {"net.ipv4.tcp_syncookies", 0},
      {"net.ipv4.ip_local_reserved_ports", 27},
      {"net.ipv4.tcp_fin_timeout", 29},
      {"net.ipv4.tcp_keepalive_intvl", 29},
      {"net.ipv4.tcp_keepalive_probes", 29},
      {"net.ipv4.tcp_keepalive_time", 29},
      {"net.ipv4.tcp_rmem", 32},
      {"net.ipv4.tcp_wmem", 32},
  };
  for (const core::v1::Sysctl& sysctl : pod.spec.security_context().sysctls()) {
    const auto allows = [&](const auto& safe) { return safe.first == sysctl.name() && safe.second <= pod.minor; };
    if (std::ranges::none_of(kSafeSince, allows)) pod.Report("must not set {:?}", sysctl.name());
  }
}

void CheckHostProcess(Inspection& pod) {
  pod.ForEachSecurityContext([&](const auto& context) {
    if (context.windows_options().host_process())
      pod.Report("must not set securityContext.windowsOptions.hostProcess=true");
  });
}

void CheckPrivilegeEscalation(Inspection& pod) {
  if (pod.IsWindows()) return;
  pod.ForEachContainer([&](const core::v1::Container& container) {
    const core::v1::SecurityContext& context = container.security_context();
    if (!context.has_allow_privilege_escalation() || context.allow_privilege_escalation())
      pod.Report("must set securityContext.allowPrivilegeEscalation=false");
  });
}

void CheckRestrictedCapabilities(Inspection& pod) {
  if (pod.IsWindows()) return;
  pod.ForEachContainer([&](const core::v1::Container& container) {
    if (!Contains(container.security_context().capabilities().drop(), "ALL"))
      pod.Report(R"(must set securityContext.capabilities.drop=["ALL"])");
  });
  CheckAddedCapabilities(pod, {"NET_BIND_SERVICE"});
}

void CheckVolumeTypes(Inspection& pod) {
  for (const core::v1::Volume& volume : pod.spec.volumes()) {
    const core::v1::VolumeSource& source = volume.volume_source();
    const bool allowed = source.has_config_map() || source.has_csi() || source.has_downward_api() ||
                         source.has_empty_dir() || source.has_ephemeral() || source.has_image() ||
                         source.has_persistent_volume_claim() || source.has_projected() || source.has_secret();
    if (!allowed) pod.Report("must not have the volume {:?}", volume.name());
  }
}

void CheckRunAsNonRoot(Inspection& pod) {
  pod.ForEachSecurityContext([&](const auto& context) {
    if (context.has_run_as_non_root() && !context.run_as_non_root())
      pod.Report("must not set securityContext.runAsNonRoot=false");
  });
  if (pod.spec.security_context().has_run_as_non_root()) return;
  pod.ForEachContainer([&](const core::v1::Container& container) {
    if (!container.security_context().has_run_as_non_root())
      pod.Report("or the pod must set securityContext.runAsNonRoot=true");
  });
}

void CheckRunAsUser(Inspection& pod) {
  pod.ForEachSecurityContext([&](const auto& context) {
    if (context.has_run_as_user() && context.run_as_user() == 0) pod.Report("must not set securityContext.runAsUser=0");
  });
}

void CheckRestrictedSeccomp(Inspection& pod) {
  if (pod.IsWindows()) return;
  CheckBaselineSeccomp(pod);
  if (pod.spec.security_context().has_seccomp_profile()) return;
  pod.ForEachContainer([&](const core::v1::Container& container) {
    if (!container.security_context().has_seccomp_profile())
      pod.Report(R"(or the pod must set securityContext.seccompProfile.type to "RuntimeDefault" or "Localhost")");
  });
}

struct Check {
  std::string_view reason;
  void (*run)(Inspection& pod);
  Level level;
  int since = 0;
  void (*overrides)(Inspection& pod) = nullptr;  // A baseline check that this stricter one stands in for.
};

constexpr Check kChecks[] = {
    {"forbidden AppArmor profile", CheckAppArmor, Level::kBaseline},
    {"non-default capabilities", CheckBaselineCapabilities, Level::kBaseline},
    {"host namespaces", CheckHostNamespaces, Level::kBaseline},
    {"hostPath volumes", CheckHostPathVolumes, Level::kBaseline},
    {"hostPort", CheckHostPorts, Level::kBaseline},
    {"probe or lifecycle host", CheckHandlerHosts, Level::kBaseline, 34},
    {"privileged", CheckPrivileged, Level::kBaseline},
    {"procMount", CheckProcMount, Level::kBaseline},
    {"seLinuxOptions", CheckSeLinux, Level::kBaseline},
    {"seccompProfile", CheckBaselineSeccomp, Level::kBaseline},
    {"forbidden sysctls", CheckSysctls, Level::kBaseline},
    {"hostProcess", CheckHostProcess, Level::kBaseline},
    {"allowPrivilegeEscalation != false", CheckPrivilegeEscalation, Level::kRestricted, 8},
    {"unrestricted capabilities", CheckRestrictedCapabilities, Level::kRestricted, 22, CheckBaselineCapabilities},
    {"restricted volume types", CheckVolumeTypes, Level::kRestricted, 0, CheckHostPathVolumes},
    {"runAsNonRoot != true", CheckRunAsNonRoot, Level::kRestricted},
    {"runAsUser=0", CheckRunAsUser, Level::kRestricted, 23},
    {"seccompProfile", CheckRestrictedSeccomp, Level::kRestricted, 19, CheckBaselineSeccomp},
};

}  // namespace

std::string LevelVersion::Text() const {
  const std::string_view name = kLevelNames[static_cast<int>(level)];
  return minor == kLatest ? fmt::format("{}:latest", name) : fmt::format("{}:v1.{}", name, minor);
}

std::vector<Violation> Evaluate(LevelVersion standard, const meta::v1::ObjectMeta& metadata,
                                const core::v1::PodSpec& spec) {
  const auto applies = [&](const Check& check) {
    return check.level <= standard.level && check.since <= standard.minor;
  };
  std::vector<Violation> violations;
  for (const Check& check : kChecks) {
    const auto overrides = [&](const Check& other) { return other.overrides == check.run && applies(other); };
    if (!applies(check) || std::ranges::any_of(kChecks, overrides)) continue;
    Inspection pod(metadata, spec, standard.minor);
    check.run(pod);
    if (!pod.details.empty()) violations.push_back({check.reason, std::move(pod.details)});
  }
  return violations;
}

}  // namespace skiff::apiserver::pod_security
