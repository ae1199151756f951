#include "containers/pod/launch.h"

#include <algorithm>
#include <fstream>
#include <utility>
#include <vector>

#include "base/text.h"
#include "containers/engine/output.h"
#include "containers/pod/container_config.h"

namespace skiff::containers {
namespace {

Error WaitingBecause(std::string reason, Error error) {
  error.details.kind = std::move(reason);
  return error;
}

std::filesystem::path TerminationFile(const PodContext& context, const core::v1::Container& container) {
  return context.folder / (container.name() + ".termination-log");
}

Result<api::JsonObject> PlanContainer(const PodContext& context, const core::v1::Container& container, api::Json image,
                                      int attempt) {
  core::v1::Pod pod = *context.pod;
  pod.mutable_status()->set_pod_ip(context.address);
  pod.mutable_status()->set_host_ip(kNodeAddress);
  const Runtime& runtime = context.node.runtime;
  LaunchPlan plan{.image = std::move(image),
                  .labels = runtime.LabelsOf(context.uid),
                  .sandbox_id = context.sandbox_id,
                  .podman = runtime.engine().podman()};
  plan.labels.insert({{kContainerLabel, container.name()}, {kAttemptLabel, std::to_string(attempt)}});
  plan.variables = SKIFF_TRY(BuildEnvironment(pod, container, context.read_data, Snapshot(context.node.services)));
  plan.mounts = SKIFF_TRY(ResolveMounts(pod, container, context.folder, plan.variables));

  SKIFF_TRY(OverwriteFile(TerminationFile(context, container), "", 0666));
  std::vector<BindMount> implied = {{TerminationFile(context, container), container.termination_message_path()}};
  if (!pod.spec().host_network()) implied.push_back({context.folder / "hosts", "/etc/hosts"});
  for (BindMount& mount : implied) {
    const auto same = [&mount](const BindMount& other) { return other.target == mount.target; };
    if (!mount.target.empty() && std::none_of(plan.mounts.begin(), plan.mounts.end(), same)) {
      plan.mounts.push_back(std::move(mount));
    }
  }
  return ContainerConfig(pod, container, plan);
}

}  // namespace

std::string FieldPathOf(const core::v1::Pod& pod, const std::string& container) {
  const auto& ordinary = pod.spec().containers();
  const bool init =
      std::none_of(ordinary.begin(), ordinary.end(), [&](const auto& c) { return c.name() == container; });
  return fmt::format("spec.{}{{{}}}", init ? "initContainers" : "containers", container);
}

Result<api::Json> ObtainImage(const PodContext& context, const core::v1::Container& container,
                              const std::shared_ptr<net::SocketGroup>& group) {
  const Engine& engine = context.node.runtime.engine();
  const std::string& name = container.image();
  const auto record = [&](std::string_view reason, std::string message) {
    context.node.events.Normal(*context.pod, reason, std::move(message), FieldPathOf(*context.pod, container.name()));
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
  Result<> pulled = engine.Within(group).PullImage(name);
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

Result<std::string> CreateContainer(const PodContext& context, const core::v1::Container& container, api::Json image,
                                    int attempt) {
  const Result<api::JsonObject> config = PlanContainer(context, container, std::move(image), attempt);
  if (!config.ok()) return WaitingBecause("CreateContainerConfigError", config.error());
  const Runtime& runtime = context.node.runtime;
  const std::string name = fmt::format("{}_{}_{}", runtime.NameOf(*context.pod), container.name(), attempt);
  const Result<CreatedContainer> created = runtime.Create(context.uid, name, *config);
  if (!created.ok()) return WaitingBecause("CreateContainerError", created.error());
  const std::string path = FieldPathOf(*context.pod, container.name());
  for (const std::string& warning : created->warnings)
    context.node.events.Warning(*context.pod, "EngineWarning", warning, path);
  context.node.events.Normal(*context.pod, "Created", "Created container: " + container.name(), path);
  return created->id;
}

std::string TerminationMessage(const PodContext& context, const core::v1::Container& container,
                               const InspectedContainer& ended) {
  constexpr size_t kMaxMessageLength = 4096;
  std::string message(kMaxMessageLength, '\0');
  message.resize(std::ifstream(TerminationFile(context, container)).read(message.data(), kMaxMessageLength).gcount());
  if (message.empty() && ended.exit_code != 0 && container.termination_message_policy() == "FallbackToLogsOnError") {
    if (const auto log = context.node.runtime.engine().OpenLog(ended.id, {{"tail", "80"}}); log.ok()) {
      message = OutputDecoder(ended.tty).TakeAll((*log)->ReadAll(After(std::chrono::seconds(10))).value_or(""));
      message.erase(0, message.size() - std::min(message.size(), kMaxMessageLength / 2));
    }
  }
  return WellFormed(message);
}

}  // namespace skiff::containers
