#include <algorithm>

#include "api/codec.h"
#include "api/text/yaml.h"
#include "base/text.h"
#include "kubectl-lite/commands/commands.h"
#include "kubectl-lite/output.h"
#include "kubectl-lite/patching.h"
#include "proto/autoscaling/v1/autoscaling.pb.h"

namespace skiff::lite {
namespace {

// Operands such as "deployment web app=app:2" are objects and then settings.
struct Settings {
  std::vector<std::string> objects;
  std::vector<std::pair<std::string, std::optional<std::string>>> values;  // "KEY-" has none.
};

Result<Settings> ReadSettings(const std::vector<std::string>& operands, std::string_view form) {
  Settings settings;
  for (const std::string& word : operands) {
    const auto [key, value] = Cut(word, '=');
    if (key.size() < word.size()) {
      settings.values.emplace_back(key, value);
    } else if (word.ends_with('-')) {
      settings.values.emplace_back(word.substr(0, word.size() - 1), std::nullopt);
    } else if (settings.values.empty()) {
      settings.objects.push_back(word);
    } else {
      return Misuse("\"{}\" is not {}", word, form);
    }
  }
  if (settings.values.empty()) return Misuse("give at least one {}", form);
  return settings;
}

Result<> ScaleObject(Session& session, const Object& object, int32_t replicas, std::optional<int32_t> expected) {
  if (object.resource->FindSubresource("scale") == nullptr) return Misuse("{} cannot be scaled", object.Name());
  client::Request request = object.AsTarget().For(client::Verb::kGet);
  request.subresource = "scale";
  api::JsonObject patch{{"spec", api::JsonObject{{"replicas", replicas}}}};
  if (session.arguments().Has("resource-version"))
    patch["metadata"] = api::JsonObject{{"resourceVersion", session.arguments().Text("resource-version")}};
  if (expected) {
    const auto scale = api::Decode<autoscaling::v1::Scale>(*SKIFF_TRY(session.Do(request)).object);
    if (scale.spec().replicas() != *expected) {
      return Fail(Reason::kConflict, "{} has {} replicas, not {}", object.Name(), scale.spec().replicas(), *expected);
    }
    patch.emplace("metadata", api::JsonObject{{"resourceVersion", scale.metadata().resource_version()}});
  }
  request.verb = client::Verb::kPatch;
  request.format = client::BodyFormat::kMergePatch;
  request.body = api::JsonText(patch);
  SKIFF_TRY(session.Do(std::move(request)));
  return Announce(session, object, "scaled");
}

Result<> RunScale(Session& session) {
  const std::optional<int32_t> replicas = SKIFF_TRY(session.arguments().Count("replicas"));
  const std::optional<int32_t> expected = SKIFF_TRY(session.arguments().Count("current-replicas"));
  if (!replicas) return Misuse("--replicas is required");
  return ChangeEach(session, session.arguments().operands,
                    [&](const Object& object) { return ScaleObject(session, object, *replicas, expected); });
}

Result<> SetImages(Session& session, const Object& object, const Settings& images) {
  const api::Json json = object.ToJson();
  const std::string_view kind = object.resource->type.kind;
  const std::string_view path = kind == "Pod"       ? "spec"
                                : kind == "CronJob" ? "spec.jobTemplate.spec.template.spec"
                                                    : "spec.template.spec";
  const api::Json* pod = api::Find(json, path);
  if (pod == nullptr || object.resource->type.unstructured()) return Misuse("{} has no containers", object.Name());
  api::JsonObject changes;
  for (const auto& [wanted, image] : images.values) {
    if (!image || image->empty()) return Misuse("container \"{}\" needs an image", wanted);
    std::vector<std::string_view> names;
    for (const std::string_view list : {"initContainers", "containers"}) {
      for (const api::Json& container : api::ArrayAt(*pod, list)) {
        if (names.emplace_back(api::TextAt(container, "name")) != wanted && wanted != "*") continue;
        changes.emplace(list, api::JsonArray())
            .first->value()
            .get_array()
            .push_back(api::JsonObject{{"name", names.back()}, {"image", *image}});
      }
    }
    if (wanted != "*" && !Contains(names, wanted)) {
      return Misuse("unable to find container named \"{}\"; {} has {}", wanted, object.Name(), fmt::join(names, ", "));
    }
  }
  return PatchAndAnnounce(session, object, client::BodyFormat::kStrategicPatch, Nested(path, std::move(changes)),
                          "image updated");
}

Result<> RunSetImage(Session& session) {
  const Settings settings = SKIFF_TRY(ReadSettings(session.arguments().operands, "CONTAINER=IMAGE"));
  return ChangeEach(session, settings.objects,
                    [&](const Object& object) { return SetImages(session, object, settings); });
}

Result<> SetMetadata(Session& session, const std::string& field, std::string_view outcome) {
  const Settings settings = SKIFF_TRY(ReadSettings(session.arguments().operands, "KEY=VALUE or KEY-"));
  return ChangeEach(session, settings.objects, [&](const Object& object) -> Result<> {
    const meta::v1::ObjectMeta metadata = object.meta().Decode();
    const api::StringMap& present = field == "labels" ? metadata.labels() : metadata.annotations();
    api::JsonObject changes;
    for (const auto& [key, value] : settings.values) {
      if (value && present.contains(key) && present.at(key) != *value && !session.arguments().On("overwrite")) {
        return Misuse("{} already has {}={}; pass --overwrite to change it", object.Name(), key, present.at(key));
      }
      changes[key] = value ? api::Json(*value) : api::Json();
    }
    return PatchAndAnnounce(session, object, client::BodyFormat::kMergePatch,
                            Nested("metadata." + field, std::move(changes)), outcome);
  });
}

Result<> RunPatch(Session& session) {
  const Arguments& arguments = session.arguments();
  if (!arguments.Has("patch")) return Misuse("--patch is required");
  const Result<api::Json> patch = api::ParseYaml(arguments.Text("patch"));
  if (!patch.ok()) return Within("--patch", patch.error());
  const std::string type = arguments.Text("type");
  const client::BodyFormat format = type == "json"    ? client::BodyFormat::kJsonPatch
                                    : type == "merge" ? client::BodyFormat::kMergePatch
                                                      : client::BodyFormat::kStrategicPatch;
  return ChangeEach(session, arguments.operands,
                    [&](const Object& object) { return PatchAndAnnounce(session, object, format, *patch, "patched"); });
}

Command EditCommand(Command command, std::vector<Flag> flags) {
  flags.insert(flags.end(), {kAllFlag, kSelectorFlag, kFilenameFlag, kRecursiveFlag, kDryRunFlag});
  command.most_operands = kAnyNumber;
  command.flags = std::move(flags);
  command.operands = Operands::kObjects;
  return command;
}

}  // namespace

void AddEditCommands(std::vector<Command>& commands) {
  constexpr Flag kOverwrite{"overwrite", 0, "", "Change a value that is already set"};
  commands.push_back(
      EditCommand({"scale", "TYPE/NAME --replicas=COUNT", "Set a workload's number of replicas", RunScale},
                  {{"replicas", 0, "COUNT", "The new number"},
                   {"current-replicas", 0, "COUNT", "Only if it now has this many"},
                   {"resource-version", 0, "VERSION", "Only if it is at this version"}}));
  commands.push_back(EditCommand(
      {"set image", "TYPE/NAME CONTAINER=IMAGE...", "Change containers' images; * is every container", RunSetImage},
      {kOutputFlag}));
  commands.push_back(EditCommand({"label", "TYPE/NAME KEY=VALUE... KEY-...", "Set or remove labels",
                                  [](Session& session) { return SetMetadata(session, "labels", "labeled"); }},
                                 {kOverwrite, kOutputFlag}));
  commands.push_back(EditCommand({"annotate", "TYPE/NAME KEY=VALUE... KEY-...", "Set or remove annotations",
                                  [](Session& session) { return SetMetadata(session, "annotations", "annotated"); }},
                                 {kOverwrite, kOutputFlag}));
  commands.push_back(EditCommand({"patch", "TYPE/NAME -p PATCH", "Change fields with a patch", RunPatch},
                                 {{"patch", 'p', "PATCH", "The patch, in JSON or YAML"},
                                  {"type", 0, "strategic|merge|json", "Its kind"},
                                  kOutputFlag}));
}

}  // namespace skiff::lite
