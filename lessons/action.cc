#include "lessons/action.h"

#include <fmt/ranges.h>

#include "api/rollout/workloads.h"
#include "lessons/verbs.h"

namespace skiff::lessons {
namespace {

const Verb* VerbOf(const api::Json& action) {
  for (const Verb& verb : Verbs()) {
    if (api::Find(action, verb.name)) return &verb;
  }
  return nullptr;
}

Result<Target> TargetOfManifest(const api::Json& manifest, const std::string& path) {
  const std::string_view version = api::TextAt(manifest, "apiVersion");
  const std::string_view kind = api::TextAt(manifest, "kind");
  const std::string name(api::TextAt(manifest, "metadata.name"));
  if (name.empty()) return Mistake(path, "needs a metadata.name");
  for (const api::Resource& resource : api::BuiltinResources()) {
    if (resource.namespaced && resource.id.ApiVersion() == version && resource.type.kind == kind) {
      return Target{&resource, name};
    }
  }
  return Mistake(path, fmt::format("\"{}\" of \"{}\" is no built-in kind that lives in a namespace", kind, version));
}

Result<Target> TargetOf(const Verb& verb, const api::Json& action, const std::string& path) {
  if (verb.subject == Verb::Subject::kWord) return Target{};
  if (verb.subject == Verb::Subject::kManifest) return TargetOfManifest(*api::Find(action, verb.name), path);
  Target target = SKIFF_TRY(ParseTarget(api::TextAt(action, verb.name), path));
  if (verb.subject == Verb::Subject::kResource) {
    if (!target.name.empty()) return Mistake(path, "must name only a resource, such as pods");
  } else if (target.name.empty()) {
    return Mistake(path, "must name an object, such as deployment/web");
  }
  if (verb.subject == Verb::Subject::kWorkload && !api::HasRevisions(target.resource->id)) {
    return Mistake(path, "must name a Deployment, a StatefulSet or a DaemonSet");
  }
  return target;
}

Order OrderFor(const api::Json& action, const std::string& namespace_name) {
  const Verb& verb = *VerbOf(action);
  return {action, std::string(api::TextAt(action, verb.name)), TargetOf(verb, action, "").value(), namespace_name};
}

}  // namespace

Result<> CheckAction(const api::Json& action, const std::string& path) {
  const Verb* verb = VerbOf(action);
  if (!verb) {
    std::vector<std::string_view> names;
    for (const Verb& each : Verbs()) names.push_back(each.name);
    return Mistake(path, fmt::format("needs one of the verbs {}", fmt::join(names, ", ")));
  }
  std::vector<Field> fields = verb->fields;
  fields.insert(fields.begin(), {verb->name, verb->subject == Verb::Subject::kManifest ? Form::kMap : Form::kText});
  SKIFF_TRY(CheckShape(action, path, fields));
  SKIFF_TRY(TargetOf(*verb, action, Below(path, verb->name)));
  return verb->check ? verb->check(action, path) : Result<>();
}

std::vector<Error> UnknownFieldsOfAction(const api::Json& action, const std::string& path) {
  const std::string_view verb = VerbOf(action)->name;
  if (verb != "apply" && verb != "patch") return {};
  const std::string_view body = verb == "apply" ? "apply" : "with";
  return UnknownFields(OrderFor(action, "").target.resource->type, *api::Find(action, body), Below(path, body));
}

std::string CommandFor(const api::Json& action, const std::string& namespace_name) {
  return VerbOf(action)->command(OrderFor(action, namespace_name));
}

Outcome Perform(Stage& stage, const api::Json& action) {
  Outcome outcome{CommandFor(action, stage.namespace_name)};
  const Result<> done = VerbOf(action)->perform(OrderFor(action, stage.namespace_name), stage, outcome);
  if (!done.ok()) outcome.error = done.error().message;
  return outcome;
}

}  // namespace skiff::lessons
