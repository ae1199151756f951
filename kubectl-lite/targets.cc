#include "kubectl-lite/targets.h"

#include <algorithm>

#include "api/codec.h"
#include "base/text.h"
#include "kubectl-lite/manifests.h"

namespace skiff::lite {
namespace {

using Resources = std::vector<const api::Resource*>;

Resources BuiltinPointers() {
  Resources resources;
  for (const api::Resource& resource : api::BuiltinResources()) resources.push_back(&resource);
  return resources;
}

bool IsCalled(const api::Resource& resource, std::string_view word) {
  const auto [name, qualifier] = Cut(word, '.');
  const api::ResourceId& id = resource.id;
  const bool in_group = qualifier.empty() || qualifier == id.group || qualifier == id.version + "." + id.group ||
                        id.group.starts_with(fmt::format("{}.", qualifier));
  return in_group && (name == id.name || name == resource.singular || EqualIgnoringCase(name, resource.type.kind) ||
                      Contains(resource.short_names, name));
}

// Built-in resources are known here, which saves most commands a request.
Result<const api::Resource*> FindFirstResource(Session& session,
                                               const std::function<bool(const api::Resource*)>& wanted) {
  Resources resources = BuiltinPointers();
  if (std::none_of(resources.begin(), resources.end(), wanted)) resources = SKIFF_TRY(session.Discover());
  const auto found = std::find_if(resources.begin(), resources.end(), wanted);
  return found != resources.end() ? *found : nullptr;
}

Result<> AddTargets(Session& session, std::string_view types, const std::vector<std::string>& names,
                    std::vector<Target>& targets) {
  for (const std::string& name : names) {
    if (name.empty()) return Misuse("a name may not be empty");
    if (name.find('/') != std::string::npos)
      return Misuse("\"{}\": write either TYPE NAME or TYPE/NAME, not a mix", name);
  }
  if (types.empty()) return Misuse("a type may not be empty");
  for (const std::string_view type : Split(types, ',')) {
    for (const api::Resource* resource : SKIFF_TRY(FindResources(session, type))) {
      const std::string scope = resource->namespaced ? session.scope() : "";
      if (!names.empty() && resource->namespaced && scope.empty())
        return Misuse("a name cannot be combined with --all-namespaces");
      if (names.empty()) targets.push_back({resource, scope, ""});
      for (const std::string& name : names) targets.push_back({resource, scope, name});
    }
  }
  return {};
}

Result<std::vector<Target>> TargetsInManifests(Session& session) {
  std::vector<Target> targets;
  SKIFF_TRY(ForEachManifest(session, [&](const Manifest& manifest) -> Result<> {
    if (manifest.target.name.empty()) return manifest.Mistake("metadata.name", "metadata.name is required");
    targets.push_back(manifest.target);
    return {};
  }));
  return targets;
}

bool HasSelectors(const Arguments& arguments) {
  return !arguments.Text("selector").empty() || !arguments.Text("field-selector").empty();
}

}  // namespace

client::Request Target::For(client::Verb verb) const { return {verb, resource->id, namespace_name, name}; }

client::Request Target::Matching(client::Verb verb, const Arguments& arguments) const {
  client::Request request{verb, resource->id, namespace_name};
  if (name.empty()) {
    request.list.label_selector = arguments.Text("selector");
    request.list.field_selector = arguments.Text("field-selector");
  } else {
    request.list.field_selector = "metadata.name=" + name;
  }
  return request;
}

api::Json Object::ToJson() const { return api::ToJson(resource->type, *bytes); }

Target Object::AsTarget() const { return {resource, std::string(meta().namespace_name()), std::string(meta().name())}; }

std::string Object::Name() const { return Printable(fmt::format("{}/{}", QualifiedKind(*resource), meta().name())); }

std::string QualifiedKind(const api::Resource& resource) {
  return Lower(resource.type.kind) + (resource.id.group.empty() ? "" : "." + resource.id.group);
}

Result<Resources> FindResources(Session& session, std::string_view word) {
  const std::string lower = Lower(word);
  const api::Resource* named =
      SKIFF_TRY(FindFirstResource(session, [&](auto* resource) { return IsCalled(*resource, lower); }));
  if (named != nullptr) return Resources{named};
  Resources category;
  for (const api::Resource* resource : SKIFF_TRY(session.Discover())) {
    const auto same = [&](const api::Resource* other) { return other->id.Qualified() == resource->id.Qualified(); };
    if (Contains(resource->categories, lower) && std::none_of(category.begin(), category.end(), same))
      category.push_back(resource);
  }
  if (category.empty()) return Misuse("the server doesn't have a resource type \"{}\"", word);
  return category;
}

Result<const api::Resource*> FindResourceOfKind(Session& session, std::string_view api_version, std::string_view kind) {
  const api::Resource* found = SKIFF_TRY(FindFirstResource(session, [&](auto* resource) {
    return resource->type.kind == kind && resource->id.ApiVersion() == api_version;
  }));
  if (found != nullptr) return found;
  std::string message = fmt::format("no matches for kind \"{}\" in version \"{}\"", kind, api_version);
  const api::Resource* near = SKIFF_TRY(
      FindFirstResource(session, [&](auto* resource) { return EqualIgnoringCase(resource->type.kind, kind); }));
  if (near != nullptr) message += fmt::format("; there is {} in {}", near->type.kind, near->id.ApiVersion());
  return Error{Reason::kNotFound, message};
}

Result<std::vector<Target>> ReadTargets(Session& session, const std::vector<std::string>& words) {
  const Arguments& arguments = session.arguments();
  if (arguments.Has("filename") && !words.empty()) return Misuse("give either --filename or a type, not both");
  if (!arguments.Has("filename") && words.empty())
    return Misuse("name a type, such as pods, or an object, such as deployment/web");
  SKIFF_TRY(session.Connect());
  if (words.empty()) return TargetsInManifests(session);

  std::vector<Target> targets;
  if (words[0].find('/') == std::string::npos) {
    SKIFF_TRY(AddTargets(session, words[0], {words.begin() + 1, words.end()}, targets));
  } else {
    for (const std::string& word : words) {
      if (word.find('/') == std::string::npos)
        return Misuse("\"{}\": write either TYPE NAME or TYPE/NAME, not a mix", word);
      SKIFF_TRY(AddTargets(session, Cut(word, '/').first, {std::string(Cut(word, '/').second)}, targets));
    }
  }
  if (!targets[0].name.empty() && (HasSelectors(arguments) || arguments.On("all"))) {
    return Misuse("a name cannot be combined with a selector or --all");
  }
  return targets;
}

Result<std::vector<Target>> ReadDefiniteTargets(Session& session, const std::vector<std::string>& words) {
  std::vector<Target> targets = SKIFF_TRY(ReadTargets(session, words));
  if (targets.empty() || !targets[0].name.empty() || HasSelectors(session.arguments()) || session.arguments().On("all"))
    return targets;
  return Misuse("which {}? Give a name, a selector or --all", targets[0].resource->id.name);
}

Result<std::vector<Object>> Fetch(Session& session, const Target& target) {
  std::vector<Object> objects;
  const Result<client::Response> response = session.Do(
      target.name.empty() ? target.Matching(client::Verb::kList, session.arguments()) : target.For(client::Verb::kGet));
  if (response.Is(Reason::kNotFound) && session.arguments().On("ignore-not-found")) return objects;
  if (!response.ok()) return response.error();
  if (response->object) objects.push_back({target.resource, response->object});
  for (const Bytes& item : response->items) objects.push_back({target.resource, item});
  return objects;
}

size_t ForEachObject(Session& session, const std::vector<Target>& targets,
                     const std::function<Result<>(const Object&)>& act) {
  size_t count = 0;
  for (const Target& target : targets) {
    const Result<std::vector<Object>> objects = Fetch(session, target);
    if (!objects.ok()) {
      session.Report(objects.error());
      if (objects.Is(Reason::kServiceUnavailable) || objects.Is(Reason::kUnauthorized)) break;
      continue;
    }
    count += objects->size();
    for (const Object& object : *objects) session.ReportIfFailed(act(object));
  }
  return count;
}

Result<> ChangeEach(Session& session, const std::vector<std::string>& words,
                    const std::function<Result<>(const Object&)>& act) {
  const std::vector<Target> targets = SKIFF_TRY(ReadDefiniteTargets(session, words));
  if (ForEachObject(session, targets, act) == 0 && session.status() == 0)
    return Fail(Reason::kNotFound, "no objects match");
  return {};
}

void ReportNothingFound(Session& session, const api::Resource& resource) {
  if (session.status() != 0 || session.arguments().On("ignore-not-found")) return;
  const bool in_namespace = resource.namespaced && !session.scope().empty();
  session.Inform(in_namespace ? fmt::format("No resources found in {} namespace.", session.scope())
                              : "No resources found");
}

}  // namespace skiff::lite
