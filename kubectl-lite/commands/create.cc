#include <filesystem>

#include "api/codec.h"
#include "api/quantity.h"
#include "base/file.h"
#include "base/text.h"
#include "kubectl-lite/commands/commands.h"
#include "kubectl-lite/manifests.h"
#include "kubectl-lite/output.h"
#include "proto/apps/v1/deployment.pb.h"
#include "proto/autoscaling/v2/autoscaling.pb.h"
#include "proto/core/v1/config.pb.h"
#include "proto/core/v1/namespace.pb.h"

namespace skiff::lite {
namespace {

bool IsClientDryRun(const Session& session) { return session.arguments().Text("dry-run") == "client"; }

Result<> RunCreate(Session& session) {
  return ForEachManifest(session, [&](const Manifest& manifest) -> Result<> {
    client::Request request = SKIFF_TRY(manifest.Carried(session, client::Verb::kCreate));
    request.name.clear();
    const Result<client::Response> created = session.Do(std::move(request));
    if (!created.ok()) return manifest.Locate(created.error());
    return Announce(session, {manifest.target.resource, created->object}, "created");
  });
}

// With --dry-run=client this needs no cluster, and serves to write a manifest.
template <typename T>
Result<> CreateBuilt(Session& session, T& message, const std::string& name, std::string_view outcome = "created") {
  const api::Resource& resource = api::ResourceOf<T>();
  message.mutable_metadata()->set_name(name);
  if (resource.namespaced) message.mutable_metadata()->set_namespace_(session.arguments().Text("namespace"));
  Object object{&resource, Share(api::Encode(message))};
  if (!IsClientDryRun(session)) {
    SKIFF_TRY(session.Connect());
    client::Request request{client::Verb::kCreate, resource.id, resource.namespaced ? session.namespace_name() : ""};
    request.body = *object.bytes;
    object.bytes = SKIFF_TRY(session.Do(std::move(request))).object;
  }
  return Announce(session, object, outcome);
}

Result<> RunCreateNamespace(Session& session) {
  core::v1::Namespace created;
  return CreateBuilt(session, created, session.arguments().operands[0]);
}

// "registry:5000/team/web_app:1" runs as "web-app".
std::string ContainerNameFor(std::string_view image) {
  image = Cut(image, '@').first;
  std::string name = Lower(Cut(image.substr(image.rfind('/') + 1), ':').first);
  for (char& c : name) c = c == '_' || c == '.' ? '-' : c;
  return name;
}

Result<> RunCreateDeployment(Session& session) {
  const Arguments& arguments = session.arguments();
  if (!arguments.Has("image")) return Misuse("--image is required");
  const std::string& name = arguments.operands[0];
  apps::v1::Deployment deployment;
  apps::v1::DeploymentSpec& spec = *deployment.mutable_spec();
  spec.set_replicas(SKIFF_TRY(arguments.Count("replicas")).value_or(1));
  (*deployment.mutable_metadata()->mutable_labels())["app"] = name;
  (*spec.mutable_selector()->mutable_match_labels())["app"] = name;
  (*spec.mutable_template_()->mutable_metadata()->mutable_labels())["app"] = name;
  auto& containers = *spec.mutable_template_()->mutable_spec()->mutable_containers();
  for (const std::string& image : arguments.All("image")) {
    core::v1::Container& container = *containers.Add();
    container.set_name(ContainerNameFor(image));
    container.set_image(image);
  }
  containers[0].mutable_command()->Add(arguments.operands.begin() + 1, arguments.operands.end());
  if (const std::optional<int32_t> port = SKIFF_TRY(arguments.Count("port")))
    containers[0].add_ports()->set_container_port(*port);
  return CreateBuilt(session, deployment, name);
}

Result<api::StringMap> ReadDataFlags(const Arguments& arguments) {
  api::StringMap data;
  const auto add = [&](const std::string& key, std::string_view value) -> Result<> {
    if (!data.insert({key, std::string(value)}).second) return Misuse("the key \"{}\" is given twice", key);
    return {};
  };
  for (const std::string& literal : arguments.All("from-literal")) {
    if (literal.find('=') == std::string::npos) return Misuse("--from-literal takes KEY=VALUE, not \"{}\"", literal);
    SKIFF_TRY(add(std::string(Cut(literal, '=').first), Cut(literal, '=').second));
  }
  for (const std::string& source : arguments.All("from-file")) {
    const auto [key, path] = Cut(source, '=');
    const std::string content = SKIFF_TRY(ReadFile(path.empty() ? key : path));
    SKIFF_TRY(add(path.empty() ? std::filesystem::path(key).filename().string() : std::string(key), content));
  }
  return data;
}

Result<> RunCreateConfigMap(Session& session) {
  core::v1::ConfigMap map;
  for (const auto& [key, value] : SKIFF_TRY(ReadDataFlags(session.arguments()))) {
    (WellFormed(value) == value ? *map.mutable_data() : *map.mutable_binary_data())[key] = value;
  }
  return CreateBuilt(session, map, session.arguments().operands[0]);
}

Result<> RunCreateSecret(Session& session) {
  core::v1::Secret secret;
  *secret.mutable_data() = SKIFF_TRY(ReadDataFlags(session.arguments()));
  return CreateBuilt(session, secret, session.arguments().operands[0]);
}

// "70%" is a share of what pods request; anything else is an amount for each pod.
Result<> AddResourceMetric(autoscaling::v2::HorizontalPodAutoscalerSpec& spec, const std::string& name,
                           std::string_view wanted) {
  if (wanted.empty()) return {};
  autoscaling::v2::MetricSpec& metric = *spec.add_metrics();
  metric.set_type("Resource");
  metric.mutable_resource()->set_name(name);
  autoscaling::v2::MetricTarget& target = *metric.mutable_resource()->mutable_target();
  if (wanted.ends_with('%')) {
    const std::optional<int32_t> percent = ParseInteger<int32_t>(wanted.substr(0, wanted.size() - 1));
    if (!percent) return Misuse("\"{}\" is not a percentage of {}", wanted, name);
    target.set_type("Utilization");
    target.set_average_utilization(*percent);
    return {};
  }
  target.set_type("AverageValue");
  // A bare number is in kubectl's units.
  const std::string_view unit = !ParseInteger(wanted) ? "" : name == "cpu" ? "m" : "Mi";
  const Result<std::string> amount = api::CanonicalQuantity(fmt::format("{}{}", wanted, unit));
  if (!amount.ok()) return Within("--" + name, amount.error());
  target.mutable_average_value()->set_text(*amount);
  return {};
}

Result<> RunAutoscale(Session& session) {
  const Arguments& arguments = session.arguments();
  const std::optional<int32_t> least = SKIFF_TRY(arguments.Count("min"));
  const std::optional<int32_t> most = SKIFF_TRY(arguments.Count("max"));
  if (!most) return Misuse("--max is required");
  if (least > most) return Misuse("--min is {}, which is more than --max, {}", *least, *most);
  if (arguments.Has("cpu") && arguments.Has("cpu-percent"))
    return Misuse("give either --cpu or --cpu-percent, not both");
  autoscaling::v2::HorizontalPodAutoscaler autoscaler;
  autoscaling::v2::HorizontalPodAutoscalerSpec& spec = *autoscaler.mutable_spec();
  if (least) spec.set_min_replicas(*least);
  spec.set_max_replicas(*most);
  SKIFF_TRY(AddResourceMetric(
      spec, "cpu", arguments.Has("cpu-percent") ? arguments.Text("cpu-percent") + "%" : arguments.Text("cpu")));
  SKIFF_TRY(AddResourceMetric(spec, "memory", arguments.Text("memory")));
  return ChangeEach(session, arguments.operands, [&](const Object& object) -> Result<> {
    if (object.resource->FindSubresource("scale") == nullptr) return Misuse("{} cannot be scaled", object.Name());
    const std::string name(object.meta().name());
    spec.mutable_scale_target_ref()->set_api_version(object.resource->id.ApiVersion());
    spec.mutable_scale_target_ref()->set_kind(object.resource->type.kind);
    spec.mutable_scale_target_ref()->set_name(name);
    return CreateBuilt(session, autoscaler, arguments.Text("name", name), "autoscaled");
  });
}

}  // namespace

void AddCreateCommands(std::vector<Command>& commands) {
  const std::vector<Flag> data_flags = {{"from-literal", 0, "KEY=VALUE", "One entry; may be repeated"},
                                        {"from-file", 0, "[KEY=]FILE", "One entry from a file; may be repeated"},
                                        kDryRunFlag,
                                        kOutputFlag};
  commands.push_back({"create",
                      "-f PATH",
                      "Create objects from manifests",
                      RunCreate,
                      0,
                      0,
                      {kFilenameFlag, kRecursiveFlag, kSelectorFlag, kValidateFlag, kDryRunFlag, kOutputFlag}});
  commands.push_back({"create deployment",
                      "NAME --image=IMAGE [-- COMMAND...]",
                      "Create a Deployment",
                      RunCreateDeployment,
                      1,
                      kAnyNumber,
                      {{"image", 0, "IMAGE", "A container's image; may be repeated"},
                       {"replicas", 'r', "COUNT", "1 by default"},
                       {"port", 0, "PORT", "The port that the container listens on"},
                       kDryRunFlag,
                       kOutputFlag}});
  commands.back().aliases = {"create deploy"};
  commands.push_back(
      {"create namespace", "NAME", "Create a Namespace", RunCreateNamespace, 1, 1, {kDryRunFlag, kOutputFlag}});
  commands.back().aliases = {"create ns"};
  commands.push_back({"create configmap", "NAME", "Create a ConfigMap", RunCreateConfigMap, 1, 1, data_flags});
  commands.back().aliases = {"create cm"};
  commands.push_back({"create secret generic", "NAME", "Create a Secret", RunCreateSecret, 1, 1, data_flags});
  commands.push_back(
      {"autoscale",
       "TYPE/NAME --max=COUNT",
       "Create an autoscaler for a workload",
       RunAutoscale,
       1,
       2,
       {{"min", 0, "COUNT", "The fewest replicas; 1 by default"},
        {"max", 0, "COUNT", "The most replicas"},
        {"cpu", 0, "TARGET", "CPU for each pod, such as 500m, or 70% of its request; 80% if there is no target"},
        {"cpu-percent", 0, "PERCENT", "The same as --cpu=PERCENT%"},
        {"memory", 0, "TARGET", "Memory for each pod, such as 200Mi or 60%"},
        {"name", 0, "NAME", "The autoscaler's name; the workload's by default"},
        kDryRunFlag,
        kOutputFlag},
       Operands::kObjects});
}

}  // namespace skiff::lite
