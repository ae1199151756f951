#include "apiserver/validation/security_context.h"

#include <re2/re2.h>

#include <algorithm>
#include <set>

#include "apiserver/validation/pod_spec.h"
#include "base/re2_view.h"
#include "base/text.h"

namespace skiff::apiserver {
namespace {

// "USER" or "DOMAIN\USER".
std::string_view CheckWindowsUser(std::string_view text) {
  static const RE2 kNetBiosDomain(R"([^\\/:*?"<>|.][^\\/:*?"<>|]{0,14})");
  static const RE2 kDnsDomain(
      R"([[:alnum:]]([[:alnum:]-]{0,61}[[:alnum:]])?(\.[[:alnum:]]([[:alnum:]-]{0,61}[[:alnum:]])?)*)");
  if (std::ranges::any_of(text, [](unsigned char c) { return std::iscntrl(c) != 0; }))
    return "must not contain control characters";
  std::string_view user = text;
  if (Contains(text, '\\')) {
    const std::string domain(Cut(text, '\\').first);
    user = Cut(text, '\\').second;
    if (domain.size() > 255 ||
        !(RE2::FullMatch(Re2View(domain), kNetBiosDomain) || RE2::FullMatch(Re2View(domain), kDnsDomain)))
      return "the domain must be a NetBIOS or a DNS name";
  }
  if (user.size() > 104) return "the user must be no more than 104 characters";
  if (user.find_first_not_of(". ") == std::string_view::npos) return "the user must be more than periods and spaces";
  return user.find_first_of(R"("/\:;|=,+*?<>@[])") == std::string_view::npos
             ? ""
             : R"(the user must not contain any of "/\:;|=,+*?<>@[])";
}

void ValidateWindowsOptions(const core::v1::WindowsSecurityContextOptions& options, const FieldPath& at) {
  if (options.has_gmsa_credential_spec_name())
    at("gmsaCredentialSpecName").Satisfies(options.gmsa_credential_spec_name(), api::CheckDnsSubdomain);
  const size_t bytes = options.gmsa_credential_spec().size();
  if (options.has_gmsa_credential_spec() && (bytes == 0 || bytes > 64 << 10))
    at("gmsaCredentialSpec").Invalid("must not be empty, nor more than 64 KiB");
  if (options.has_run_as_user_name()) at("runAsUserName").Satisfies(options.run_as_user_name(), CheckWindowsUser);
}

// Returns whether it names a profile on the node.
bool ValidateProfileType(const auto& profile, const FieldPath& at) {
  if (at("type").Present(profile.type()))
    at("type").OneOf(profile.type(), {"Localhost", "RuntimeDefault", "Unconfined"});
  const bool local = profile.type() == "Localhost";
  if (local && !profile.has_localhost_profile())
    at("localhostProfile").Required("must be set when the type is Localhost");
  if (!local && profile.has_localhost_profile())
    at("localhostProfile").Invalid(profile.localhost_profile(), "can only be set when the type is Localhost");
  return local && profile.has_localhost_profile();
}

std::string_view CheckAppArmorProfileName(std::string_view name) {
  if (name.size() > 4095) return "must be no more than 4095 characters";
  return Trim(name) == name ? "" : "must not be padded with whitespace";
}

// What a pod's and a container's context share.
void ValidateSecurityIdentity(const auto& context, const FieldPath& at) {
  at("runAsUser").Between(context.run_as_user(), 0, INT32_MAX);
  at("runAsGroup").Between(context.run_as_group(), 0, INT32_MAX);
  if (context.has_seccomp_profile() && ValidateProfileType(context.seccomp_profile(), at("seccompProfile")))
    at("seccompProfile.localhostProfile").Satisfies(context.seccomp_profile().localhost_profile(), CheckDescendingPath);
  if (context.has_app_armor_profile() && ValidateProfileType(context.app_armor_profile(), at("appArmorProfile"))) {
    at("appArmorProfile.localhostProfile")
        .PresentAnd(context.app_armor_profile().localhost_profile(), CheckAppArmorProfileName);
  }
  if (context.has_windows_options()) ValidateWindowsOptions(context.windows_options(), at("windowsOptions"));
}

std::string_view CheckSysctlName(std::string_view name) {
  static const RE2 kName(R"(([a-z0-9]([-_a-z0-9]*[a-z0-9])?[./])*[a-z0-9]([-_a-z0-9]*[a-z0-9])?)");
  return name.size() <= 253 && RE2::FullMatch(std::string(name), kName)
             ? ""
             : "must be at most 253 characters of lowercase words, joined by '.' or '/'";
}

void ValidateSysctls(const core::v1::PodSpec& spec, const FieldPath& context) {
  static constexpr std::string_view kOfIpc[] = {
      "kernel.sem", "kernel.shm",    "kernel.shmall", "kernel.shmmax", "kernel.shmmni", "kernel.shm_rmid_forced",
      "kernel.msg", "kernel.msgmax", "kernel.msgmnb", "kernel.msgmni"};
  SeenNames names;
  ForEachAt(spec.security_context().sysctls(), context, "sysctls", [&](const auto& sysctl, const FieldPath& at) {
    if (at("name").PresentAnd(sysctl.name(), CheckSysctlName)) names.Unique(sysctl.name(), at("name"));
    std::string dotted = sysctl.name();
    std::ranges::replace(dotted, '/', '.');
    if (spec.host_network() && dotted.starts_with("net."))
      at("name").Invalid(sysctl.name(), "may not be specified when 'hostNetwork' is true");
    if (spec.host_ipc() && (Contains(kOfIpc, dotted) || dotted.starts_with("fs.mqueue.")))
      at("name").Invalid(sysctl.name(), "may not be specified when 'hostIPC' is true");
  });
}

void ValidatePodContext(const core::v1::PodSpec& spec, const FieldPath& at) {
  const core::v1::PodSecurityContext& context = spec.security_context();
  ValidateSecurityIdentity(context, at);
  at("fsGroup").Between(context.fs_group(), 0, INT32_MAX);
  ForEachAt(context.supplemental_groups(), at, "supplementalGroups",
            [](int64_t group, const FieldPath& here) { here.Between(group, 0, INT32_MAX); });
  if (context.has_fs_group_change_policy())
    at("fsGroupChangePolicy").OneOf(context.fs_group_change_policy(), {"Always", "OnRootMismatch"});
  if (context.has_supplemental_groups_policy())
    at("supplementalGroupsPolicy").OneOf(context.supplemental_groups_policy(), {"Merge", "Strict"});
  if (context.has_se_linux_change_policy())
    at("seLinuxChangePolicy").OneOf(context.se_linux_change_policy(), {"Recursive"});
  ValidateSysctls(spec, at);
  if (spec.share_process_namespace() && spec.host_pid())
    at("shareProcessNamespace").Invalid("ShareProcessNamespace and HostPID cannot both be enabled");
}

bool HasOwnUserNamespace(const core::v1::PodSpec& spec) { return spec.has_host_users() && !spec.host_users(); }

void ValidateContainerContext(const core::v1::SecurityContext& context, const core::v1::PodSpec& pod,
                              const FieldPath& at) {
  ValidateSecurityIdentity(context, at);
  if (context.has_proc_mount()) at("procMount").OneOf(context.proc_mount(), {"Default", "Unmasked"});
  if (context.proc_mount() == "Unmasked" && !HasOwnUserNamespace(pod))
    at("procMount").Invalid(context.proc_mount(), "`hostUsers` must be false to use `Unmasked`");
  const bool confined = context.has_allow_privilege_escalation() && !context.allow_privilege_escalation();
  if (confined && (context.privileged() || Contains(context.capabilities().add(), "CAP_SYS_ADMIN")))
    at.Invalid("cannot set `allowPrivilegeEscalation` to false together with `privileged` or CAP_SYS_ADMIN");
}

void ValidateUserNamespace(const core::v1::PodSpec& spec, const FieldPath& at) {
  constexpr std::string_view kWhy = "when `hostUsers` is false";
  // Kubernetes capitalizes two of these.
  ForbidSetFields({{"hostNetwork", spec.host_network()}, {"HostPID", spec.host_pid()}, {"HostIPC", spec.host_ipc()}},
                  kWhy, at);
  ForEachContainer(spec, at, [&](const core::v1::Container& container, const FieldPath& here) {
    if (!container.volume_devices().empty()) here("volumeDevices").Forbidden(kWhy);
  });
}

void ValidateHostProcesses(const core::v1::PodSpec& spec, const FieldPath& at) {
  const core::v1::WindowsSecurityContextOptions& of_pod = spec.security_context().windows_options();
  int on_host = 0;
  ForEachContainer(spec, at, [&](const core::v1::Container& container, const FieldPath& here) {
    const core::v1::WindowsSecurityContextOptions& own = container.security_context().windows_options();
    if (own.has_host_process() && of_pod.has_host_process() && own.host_process() != of_pod.host_process())
      here("securityContext.windowsOptions.hostProcess").Invalid("must be the same as the pod's, if both are set");
    if ((own.has_host_process() ? own : of_pod).host_process()) ++on_host;
  });
  if (on_host == 0) return;
  if (on_host != spec.containers_size() + spec.init_containers_size() + spec.ephemeral_containers_size())
    at.Invalid("if one container is a hostProcess container, all must be");
  if (!spec.host_network()) at("hostNetwork").Invalid("must be true for a pod with hostProcess containers");
}

void ValidateLinuxPod(const core::v1::PodSpec& spec, const FieldPath& at) {
  const auto check = [](const auto& holder, const FieldPath& here) {
    if (holder.security_context().has_windows_options())
      here("securityContext.windowsOptions").Forbidden("cannot be set for a linux pod");
  };
  check(spec, at);
  ForEachContainer(spec, at, check);
}

void ValidateWindowsPod(const core::v1::PodSpec& spec, const FieldPath& at) {
  static constexpr std::string_view kWhy = "cannot be set for a windows pod";
  const auto forbid_shared = [](const auto& context, const FieldPath& here) {
    ForbidSetFields({{"appArmorProfile", context.has_app_armor_profile()},
                     {"seLinuxOptions", context.has_se_linux_options()},
                     {"seccompProfile", context.has_seccomp_profile()},
                     {"runAsUser", context.has_run_as_user()},
                     {"runAsGroup", context.has_run_as_group()}},
                    kWhy, here);
  };
  const core::v1::PodSecurityContext& pod = spec.security_context();
  forbid_shared(pod, at("securityContext"));
  ForbidSetFields({{"hostUsers", spec.has_host_users()},
                   {"hostPID", spec.host_pid()},
                   {"hostIPC", spec.host_ipc()},
                   {"shareProcessNamespace", spec.has_share_process_namespace()},
                   {"securityContext.fsGroup", pod.has_fs_group()},
                   {"securityContext.fsGroupChangePolicy", pod.has_fs_group_change_policy()},
                   {"securityContext.sysctls", !pod.sysctls().empty()},
                   {"securityContext.supplementalGroups", !pod.supplemental_groups().empty()},
                   {"securityContext.supplementalGroupsPolicy", pod.has_supplemental_groups_policy()},
                   {"securityContext.seLinuxChangePolicy", pod.has_se_linux_change_policy()}},
                  kWhy, at);
  ForEachContainer(spec, at, [&](const core::v1::Container& container, const FieldPath& here) {
    const core::v1::SecurityContext& context = container.security_context();
    forbid_shared(context, here("securityContext"));
    ForbidSetFields({{"capabilities", context.has_capabilities()},
                     {"readOnlyRootFilesystem", context.has_read_only_root_filesystem()},
                     {"privileged", context.has_privileged()},
                     {"allowPrivilegeEscalation", context.has_allow_privilege_escalation()},
                     {"procMount", context.has_proc_mount()}},
                    kWhy, here("securityContext"));
  });
}

std::string_view CheckSeccompAnnotation(std::string_view value) {
  if (value.starts_with("localhost/")) return CheckDescendingPath(Cut(value, '/').second);
  const bool known = value == "runtime/default" || value == "docker/default" || value == "unconfined";
  return known ? "" : "must be a valid seccomp profile";
}

std::string_view CheckAppArmorAnnotation(std::string_view value) {
  const bool known = value == "runtime/default" || value == "unconfined" || value.starts_with("localhost/");
  return known ? "" : "must be a valid AppArmor profile";
}

}  // namespace

void ValidateSecurityContexts(const core::v1::PodSpec& spec, const FieldPath& at) {
  ValidatePodContext(spec, at("securityContext"));
  ForEachContainer(spec, at, [&](const core::v1::Container& container, const FieldPath& here) {
    if (container.has_security_context())
      ValidateContainerContext(container.security_context(), spec, here("securityContext"));
  });
  ValidateHostProcesses(spec, at);
  if (HasOwnUserNamespace(spec)) ValidateUserNamespace(spec, at);
  if (!spec.has_os() || !at("os.name").Present(spec.os().name())) return;
  at("os").OneOf(spec.os().name(), {"linux", "windows"});
  if (spec.os().name() == "linux") ValidateLinuxPod(spec, at);
  if (spec.os().name() == "windows") ValidateWindowsPod(spec, at);
}

void ValidateProfileAnnotations(const api::StringMap& annotations, const core::v1::PodSpec& spec, const FieldPath& at) {
  std::set<std::string_view> containers;
  for (const auto& [key, value] : annotations) {
    const auto [domain, name] = Cut(key, '/');
    if (key == "seccomp.security.alpha.kubernetes.io/pod" || domain == "container.seccomp.security.alpha.kubernetes.io")
      at(key).Satisfies(value, CheckSeccompAnnotation);
    if (domain != "container.apparmor.security.beta.kubernetes.io") continue;
    if (containers.empty()) {
      for (const auto* list : {&spec.containers(), &spec.init_containers()}) {
        for (const core::v1::Container& container : *list) containers.insert(container.name());
      }
    }
    if (!containers.contains(name)) at.Key(key).Invalid(name, "container not found");
    at.Key(key).EmptyOr(value, CheckAppArmorAnnotation);
  }
}

}  // namespace skiff::apiserver
