#include "containers/pod/container_config.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "base/text.h"
#include "containers/dns/resolv_conf.h"
#include "containers/pod/environment.h"

namespace skiff::containers {
namespace {

template <typename Range>
api::JsonArray JsonStrings(const Range& texts) {
  return api::JsonArray(texts.begin(), texts.end());
}

api::JsonArray JsonMounts(const std::vector<BindMount>& mounts) {
  api::JsonArray array;
  for (const BindMount& mount : mounts) {
    array.push_back(api::JsonObject{
        {"Type", "bind"}, {"Source", mount.source.string()}, {"Target", mount.target}, {"ReadOnly", mount.read_only}});
  }
  return array;
}

Result<api::JsonObject> SandboxConfig(const Runtime& runtime, std::string_view owner, SandboxRole role,
                                      const core::v1::PodSpec& spec) {
  const std::vector<std::string> command = SKIFF_TRY(PauseCommand(role, runtime.service_range()));
  api::JsonObject host{{"NetworkMode", spec.host_network() ? "host" : runtime.network()},
                       {"IpcMode", spec.host_ipc() ? "host" : "shareable"}};
  host["Mounts"] = JsonMounts({{runtime.SandboxFolderOf(owner), kPauseMount}});
  host["CapDrop"] = api::JsonArray{"ALL"};
  api::JsonObject sysctls;
  if (!spec.host_network()) {
    host["CapAdd"] = api::JsonArray{"NET_ADMIN"};
    sysctls["net.ipv4.ip_unprivileged_port_start"] = "0";
  }
  for (const core::v1::Sysctl& sysctl : spec.security_context().sysctls()) sysctls[sysctl.name()] = sysctl.value();
  host["Sysctls"] = std::move(sysctls);

  api::JsonObject config{{"Image", PauseImage()}, {"StopSignal", "SIGKILL"}};
  config["Entrypoint"] = JsonStrings(command);
  Labels labels = runtime.LabelsOf(owner);
  labels.emplace(kPauseLabel, PauseImage());
  config["Labels"] = LabelsJson(labels);
  config["HostConfig"] = std::move(host);
  return config;
}

Result<std::string> KernelHostname(const core::v1::Pod& pod) {
  constexpr size_t kMaxLength = 64;
  std::string name = pod.spec().set_hostname_as_fqdn() ? FqdnOf(pod) : HostnameOf(pod);
  if (name.size() <= kMaxLength) return name;
  return Fail(Reason::kInvalid, "FQDN {} is too long ({} characters is the max, {} characters requested)", name,
              kMaxLength, name.size());
}

// Kubernetes' rule: a command replaces the image's entry point and its arguments; args replace only the arguments.
api::JsonArray CommandLine(const core::v1::Container& container, const LaunchPlan& plan) {
  api::JsonArray line;
  if (container.command().empty()) line = api::ArrayAt(plan.image, "Config.Entrypoint");
  for (const std::string& word : container.command()) line.emplace_back(ExpandVariables(word, plan.variables));
  for (const std::string& word : container.args()) line.emplace_back(ExpandVariables(word, plan.variables));
  if (container.command().empty() && container.args().empty()) {
    for (const api::Json& word : api::ArrayAt(plan.image, "Config.Cmd")) line.push_back(word);
  }
  return line;
}

// The container's settings override the pod's. Empty for the image's user.
Result<std::string> RunAsUser(const core::v1::PodSecurityContext& pod, const core::v1::SecurityContext& own,
                              std::string_view image_user) {
  std::string user(Cut(image_user, ':').first);
  const bool chosen = own.has_run_as_user() || pod.has_run_as_user();
  if (chosen) user = std::to_string(own.has_run_as_user() ? own.run_as_user() : pod.run_as_user());
  if (user.empty()) user = "0";
  if (own.has_run_as_non_root() ? own.run_as_non_root() : pod.run_as_non_root()) {
    const std::optional<int64_t> id = ParseInteger(user);
    if (id == 0) return Fail(Reason::kInvalid, "container has runAsNonRoot and would run as root");
    if (!id) return Fail(Reason::kInvalid, "container has runAsNonRoot and image has non-numeric user ({})", user);
  }
  if (!own.has_run_as_group() && !pod.has_run_as_group()) return chosen ? user : "";
  return fmt::format("{}:{}", user, own.has_run_as_group() ? own.run_as_group() : pod.run_as_group());
}

void AddSecurity(const core::v1::PodSecurityContext& pod, const core::v1::SecurityContext& own, api::JsonObject& host) {
  host["Privileged"] = own.privileged();
  host["ReadonlyRootfs"] = own.read_only_root_filesystem();
  host["CapAdd"] = JsonStrings(own.capabilities().add());
  host["CapDrop"] = JsonStrings(own.capabilities().drop());
  api::JsonArray options;
  if (own.has_allow_privilege_escalation() && !own.allow_privilege_escalation())
    options.emplace_back("no-new-privileges");
  if ((own.has_seccomp_profile() ? own.seccomp_profile() : pod.seccomp_profile()).type() == "Unconfined") {
    options.emplace_back("seccomp=unconfined");
  }
  host["SecurityOpt"] = std::move(options);
  api::JsonArray groups;
  for (const int64_t group : pod.supplemental_groups()) groups.emplace_back(std::to_string(group));
  if (pod.has_fs_group()) groups.emplace_back(std::to_string(pod.fs_group()));
  host["GroupAdd"] = std::move(groups);
}

// A kubelet keeps five files of 10 MiB. Podman has only one, which it empties when it is full.
api::JsonObject RotatedLog(bool podman) {
  api::JsonObject options{{"max-size", podman ? "50m" : "10m"}};
  if (!podman) options["max-file"] = "5";
  return {{"Type", "json-file"}, {"Config", std::move(options)}};
}

}  // namespace

void AddResources(const core::v1::ResourceRequirements& resources, api::JsonObject& host) {
  // Engines refuse more processors than there are, and the kernel less than a hundredth of one.
  const auto possible = [](int64_t milli_cpu) { return std::clamp<int64_t>(milli_cpu, 10, MachineCapacity("cpu")); };
  if (const int64_t bytes = AmountOf(resources.limits(), "memory")) {
    host["Memory"] = bytes;
    host["MemorySwap"] = bytes;  // Memory and swap together, so no swap.
  }
  if (const int64_t milli = AmountOf(resources.limits(), "cpu")) host["NanoCpus"] = possible(milli) * 1'000'000;
  if (const int64_t milli = AmountOf(resources.requests(), "cpu")) host["CpuShares"] = possible(milli) * 1024 / 1000;
}

std::string HostnameOf(const core::v1::Pod& pod) {
  std::string name = (pod.spec().hostname().empty() ? pod.metadata().name() : pod.spec().hostname()).substr(0, 63);
  while (name.ends_with('-') || name.ends_with('.')) name.pop_back();
  return name;
}

std::string FqdnOf(const core::v1::Pod& pod) {
  if (pod.spec().subdomain().empty()) return HostnameOf(pod);
  return fmt::format("{}.{}.{}.svc.{}", HostnameOf(pod), pod.spec().subdomain(), pod.metadata().namespace_(),
                     kClusterDomain);
}

Result<api::JsonObject> GatewayConfig(const Runtime& runtime, std::string_view mac_address) {
  api::JsonObject config = SKIFF_TRY(SandboxConfig(runtime, kGateway, SandboxRole::kGateway, {}));
  if (mac_address.empty()) mac_address = "02:73:6b:69:66:66";
  // Older Dockers read only the first, and Podman only the second.
  config["MacAddress"] = mac_address;
  api::JsonObject& endpoints = config["NetworkingConfig"].emplace_object()["EndpointsConfig"].emplace_object();
  endpoints[runtime.network()].emplace_object()["MacAddress"] = mac_address;
  return config;
}

Result<api::JsonObject> PodSandboxConfig(const Runtime& runtime, const core::v1::Pod& pod) {
  const SandboxRole role = pod.spec().host_network() ? SandboxRole::kOnHostNetwork : SandboxRole::kPod;
  api::JsonObject config = SKIFF_TRY(SandboxConfig(runtime, pod.metadata().uid(), role, pod.spec()));
  config["Hostname"] = SKIFF_TRY(KernelHostname(pod));
  return config;
}

Result<api::JsonObject> ContainerConfig(const core::v1::Pod& pod, const core::v1::Container& container,
                                        const LaunchPlan& plan) {
  const core::v1::PodSpec& spec = pod.spec();
  const std::string sandbox = "container:" + plan.sandbox_id;
  api::JsonObject host{{"NetworkMode", sandbox}, {"IpcMode", spec.host_ipc() ? "host" : sandbox}};
  if (!plan.target_id.empty()) host["PidMode"] = "container:" + plan.target_id;
  if (spec.host_pid() || spec.share_process_namespace()) host["PidMode"] = spec.host_pid() ? "host" : sandbox;
  host["Mounts"] = JsonMounts(plan.mounts);
  AddSecurity(spec.security_context(), container.security_context(), host);
  AddResources(container.resources(), host);
  host["LogConfig"] = RotatedLog(plan.podman);

  const api::JsonArray line = CommandLine(container, plan);
  if (line.empty()) return Fail(Reason::kInvalid, "no command specified, by the container or by its image");
  const std::string user = SKIFF_TRY(
      RunAsUser(spec.security_context(), container.security_context(), api::TextAt(plan.image, "Config.User")));
  api::JsonObject config{{"Image", container.image()},
                         {"User", user},
                         {"WorkingDir", container.working_dir()},
                         {"Tty", container.tty()},
                         {"OpenStdin", container.stdin()},
                         {"StdinOnce", container.stdin_once()}};
  config["Entrypoint"] = api::JsonArray(line.begin(), line.begin() + 1);
  config["Cmd"] = api::JsonArray(line.begin() + 1, line.end());
  // Kubernetes ignores an image's health check. Podman would take this for a check to run.
  if (!plan.podman) config["Healthcheck"] = api::JsonObject{{"Test", api::JsonArray{"NONE"}}};
  // Docker gives a container the name of the one whose network it joins, and refuses another. Podman does neither.
  if (plan.podman) config["Hostname"] = SKIFF_TRY(KernelHostname(pod));
  if (container.lifecycle().has_stop_signal()) config["StopSignal"] = container.lifecycle().stop_signal();
  api::JsonArray variables;
  for (const auto& [name, value] : plan.variables) variables.emplace_back(name + "=" + value);
  config["Env"] = std::move(variables);
  config["Labels"] = LabelsJson(plan.labels);
  config["HostConfig"] = std::move(host);
  return config;
}

}  // namespace skiff::containers
