#include "containers/pod/launch.h"

#include <algorithm>
#include <fstream>
#include <utility>
#include <vector>

#include "base/text.h"
#include "client/typed.h"
#include "containers/engine/output.h"
#include "containers/pod/claims.h"
#include "containers/pod/container_config.h"
#include "containers/pod/environment.h"
#include "containers/pod/hosts.h"
#include "containers/pod/keyring.h"
#include "containers/pod/probe_runner.h"

namespace skiff::containers {
namespace {

Error WaitingBecause(std::string reason, Error error) {
  error.details.kind = std::move(reason);
  return error;
}

std::filesystem::path TerminationFile(const PodState& state, const core::v1::Container& container) {
  return state.folder / (container.name() + ".termination-log");
}

// The host's network has no cluster IPs, so a pod there is told where the API server itself listens.
ServiceList ServicesSeenBy(const core::v1::Pod& pod, const NodeState& node) {
  const NodeOptions& options = node.runtime.options();
  ServiceList services = node.services;
  if (!pod.spec().host_network() || options.api_server_port == 0) return services;
  for (auto& service : services) {
    if (!IsApiServerService(*service)) continue;
    const auto direct = std::make_shared<core::v1::Service>(*service);
    direct->mutable_spec()->set_cluster_ip(options.api_server_ip);
    for (core::v1::ServicePort& port : *direct->mutable_spec()->mutable_ports()) port.set_port(options.api_server_port);
    service = direct;
  }
  return services;
}

bool HasExecProbe(const core::v1::Container& container) {
  return container.startup_probe().handler().has_exec() || container.readiness_probe().handler().has_exec() ||
         container.liveness_probe().handler().has_exec();
}

Keyring KeyringOf(const NodeState& node, const core::v1::Pod& pod) {
  const client::Typed<core::v1::Secret> secrets(node.client, pod.metadata().namespace_());
  Keyring keyring;
  std::vector<std::string> missing;
  for (const core::v1::LocalObjectReference& reference : pod.spec().image_pull_secrets()) {
    if (reference.name().empty()) continue;
    const Result<core::v1::Secret> secret = secrets.Get(reference.name());
    if (!secret.ok()) {
      missing.push_back(reference.name());
    } else if (const Result<> added = keyring.Add(*secret); !added.ok()) {
      node.Record(pod, controllers::WarningEvent("InvalidImagePullSecret", added.error().message));
    }
  }
  if (!missing.empty()) {
    node.Record(pod,
                controllers::WarningEvent("FailedToRetrieveImagePullSecret",
                                          fmt::format("Unable to retrieve some image pull secrets ({}); attempting "
                                                      "to pull the image may not succeed.",
                                                      fmt::join(missing, ", "))));
  }
  return keyring;
}

// Tries each login that the pod has for the image.
Result<> PullForPod(const PodState& state, const Engine& engine, const std::string& image) {
  const std::shared_ptr<const core::v1::Pod> pod = state.pod;
  std::vector<RegistryLogin> logins = KeyringOf(state.node, *pod).LoginsFor(image);
  if (logins.empty()) logins.emplace_back();
  Result<> pulled;
  for (const RegistryLogin& login : logins) {
    pulled = engine.PullImage(image, login);
    if (pulled.ok() || pulled.Is(Reason::kServiceUnavailable)) break;
  }
  return pulled;
}

Result<api::JsonObject> PlanContainer(const PodState& state, const core::v1::Container& container, api::Json image,
                                      int attempt) {
  core::v1::Pod pod = *state.pod;
  pod.mutable_status()->set_pod_ip(state.address);
  pod.mutable_status()->set_host_ip(kNodeAddress);
  const Runtime& runtime = state.node.runtime;
  LaunchPlan plan{.image = std::move(image),
                  .labels = runtime.LabelsOf(state.uid),
                  .sandbox_id = state.sandbox_id,
                  .podman = runtime.engine().podman()};
  plan.labels.insert({{kContainerLabel, container.name()}, {kAttemptLabel, std::to_string(attempt)}});
  if (const auto* ephemeral = FindEphemeralContainer(pod, container.name());
      ephemeral != nullptr && !ephemeral->target_container_name().empty()) {
    const std::string& name = ephemeral->target_container_name();
    const core::v1::ContainerStatus* target = FindContainerStatus(pod, name);
    if (target == nullptr || !target->state().has_running())
      return Fail(Reason::kNotFound, "its target, the container {}, is not running", name);
    plan.target_id = SKIFF_TRY(runtime.Inspect(state.uid, EngineIdOf(target->container_id()))).id;
    plan.labels.emplace(kTargetLabel, name);
  }
  plan.variables = SKIFF_TRY(BuildEnvironment(pod, container, state.read_data, ServicesSeenBy(pod, state.node)));
  plan.mounts = SKIFF_TRY(ResolveMounts(pod, container, state.folder, plan.variables));
  SKIFF_TRY(ShareNewSubPaths(state, container, plan.mounts));

  SKIFF_TRY(OverwriteFile(TerminationFile(state, container), "", 0666));
  std::vector<BindMount> implied = NameFiles::Mounts(state);
  implied.push_back({TerminationFile(state, container), container.termination_message_path()});
  if (HasExecProbe(container)) implied.push_back(SKIFF_TRY(ProbeRunner::Mount(state.folder)));
  for (BindMount& mount : implied) {
    const auto same = [&mount](const BindMount& other) { return other.target == mount.target; };
    if (!mount.target.empty() && std::none_of(plan.mounts.begin(), plan.mounts.end(), same)) {
      plan.mounts.push_back(std::move(mount));
    }
  }
  SKIFF_TRY(MakeNestedMountPoints(plan.mounts, state.folder));
  return ContainerConfig(pod, container, plan);
}

}  // namespace

std::string FieldPathOf(const core::v1::Pod& pod, const std::string& container) {
  if (FindEphemeralContainer(pod, container) != nullptr)
    return fmt::format("spec.ephemeralContainers{{{}}}", container);
  const auto& ordinary = pod.spec().containers();
  const bool init =
      std::none_of(ordinary.begin(), ordinary.end(), [&](const auto& c) { return c.name() == container; });
  return fmt::format("spec.{}{{{}}}", init ? "initContainers" : "containers", container);
}

Result<api::Json> ObtainImage(const PodState& state, const core::v1::Container& container,
                              const std::shared_ptr<net::SocketGroup>& group) {
  const Engine& engine = state.node.runtime.engine();
  const std::string& name = container.image();
  const auto record = [&](std::string reason, std::string message) {
    state.node.Record(*state.pod, controllers::NormalEvent(std::move(reason), std::move(message)),
                      FieldPathOf(*state.pod, container.name()));
  };
  Result<api::Json> local = engine.InspectImage(name);
  if (local.Is(Reason::kServiceUnavailable)) return local;
  if (local.Is(Reason::kInvalid)) return WaitingBecause("InvalidImageName", local.error());
  if (local.ok() && container.image_pull_policy() != "Always") {
    record("Pulled", fmt::format("Container image \"{}\" already present on machine", name));
    return local;
  }
  if (container.image_pull_policy() == "Never") {
    return WaitingBecause(
        "ErrImageNeverPull",
        Fail(Reason::kNotFound, "Container image \"{}\" is not present with pull policy of Never", name));
  }
  record("Pulling", fmt::format("Pulling image \"{}\"", name));
  Result<> pulled = PullForPod(state, engine.Within(group), name);
  if (pulled.Is(Reason::kServiceUnavailable)) return pulled.error();
  if (!pulled.ok()) {
    const std::string_view hint = local.ok() ? " (the engine has it: set imagePullPolicy to IfNotPresent)" : "";
    return WaitingBecause("ErrImagePull",
                          Within(fmt::format("Failed to pull image \"{}\"{}", name, hint), pulled.error()));
  }
  record("Pulled", fmt::format("Successfully pulled image \"{}\"", name));
  Result<api::Json> fetched = engine.InspectImage(name);
  if (!fetched.ok()) return WaitingBecause("ImageInspectError", fetched.error());
  return fetched;
}

Result<std::string> CreateContainer(const PodState& state, const core::v1::Container& container, api::Json image,
                                    int attempt) {
  const Result<api::JsonObject> config = PlanContainer(state, container, std::move(image), attempt);
  if (!config.ok()) return WaitingBecause("CreateContainerConfigError", config.error());
  const Runtime& runtime = state.node.runtime;
  const std::string name = fmt::format("{}_{}_{}", runtime.NameOf(*state.pod), container.name(), attempt);
  const Result<CreatedContainer> created = runtime.Create(state.uid, name, *config);
  if (!created.ok()) return WaitingBecause("CreateContainerError", created.error());
  const std::string path = FieldPathOf(*state.pod, container.name());
  for (const std::string& warning : created->warnings)
    state.node.Record(*state.pod, controllers::WarningEvent("EngineWarning", warning), path);
  state.node.Record(*state.pod, controllers::NormalEvent("Created", "Created container: " + container.name()), path);
  return created->id;
}

std::string TerminationMessage(const PodState& state, const core::v1::Container& container,
                               const InspectedContainer& ended) {
  constexpr size_t kMaxMessageLength = 4096;
  std::string message(kMaxMessageLength, '\0');
  message.resize(std::ifstream(TerminationFile(state, container)).read(message.data(), kMaxMessageLength).gcount());
  if (message.empty() && ended.exit_code != 0 && container.termination_message_policy() == "FallbackToLogsOnError") {
    if (const auto log = state.node.runtime.engine().OpenLog(ended.id, {{"tail", "80"}}); log.ok()) {
      message = OutputDecoder(ended.tty).TakeAll((*log)->ReadAll(After(std::chrono::seconds(10))).value_or(""));
      message.erase(0, message.size() - std::min(message.size(), kMaxMessageLength / 2));
    }
  }
  return WellFormed(message);
}

}  // namespace skiff::containers
