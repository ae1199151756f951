#include "apiserver/custom/defined_kinds.h"

#include <algorithm>
#include <utility>

#include "api/codec.h"
#include "api/defined_resources.h"
#include "apiserver/custom/content.h"
#include "apiserver/custom/custom_strategy.h"
#include "apiserver/custom/definition.h"
#include "apiserver/registry/cached_view.h"
#include "apiserver/registry/keys.h"

namespace skiff::apiserver {
namespace {

// Unless the definition has words of its own, it points to the best version that is newer and not deprecated.
std::string DeprecationOf(const api::Json& content, const api::Json& version, const api::Resource& resource) {
  if (!api::FlagAt(version, "deprecated")) return "";
  if (const std::string_view own = api::TextAt(version, "deprecationWarning"); !own.empty()) return std::string(own);
  std::string_view best = resource.id.version;
  for (const api::Json& other : api::ArrayAt(content, "spec.versions")) {
    const std::string_view name = api::TextAt(other, "name");
    if (api::FlagAt(other, "served") && !api::FlagAt(other, "deprecated") && VersionPrecedes(name, best)) best = name;
  }
  std::string warning = fmt::format("{} {} is deprecated", resource.type.api_version, resource.type.kind);
  if (best == resource.id.version) return warning;
  return fmt::format("{}; use {}/{} {}", warning, resource.id.group, best, resource.type.kind);
}

bool ServedBefore(const KindPtr& first, const KindPtr& second) {
  const api::ResourceId& a = first->resource.id;
  const api::ResourceId& b = second->resource.id;
  if (a.group != b.group) return a.group < b.group;
  return a.version != b.version ? VersionPrecedes(a.version, b.version) : a.name < b.name;
}

CompiledDefinition CompileDefinition(const Registry& registry, std::string_view bytes, storage::Revision revision) {
  const api::Json content = ContentOf(api::Decode<meta::v1::Unstructured>(bytes));
  CompiledDefinition compiled{revision, api::MetaView(bytes).terminating(), HasTrueCondition(content, "NamesAccepted")};
  if (!IsEstablished(content)) return compiled;

  const auto versions = std::make_shared<CustomVersions>(
      CustomVersions{.defined_at = revision, .converter = {registry, JsonAt(content, "spec.conversion")}});
  for (const api::Json& version : api::ArrayAt(content, "spec.versions")) {
    const std::string api_version = api::DefinedId(content, version).ApiVersion();
    versions->structures.emplace(api_version, StructureOfVersion(version));
    if (api::FlagAt(version, "storage")) versions->storage_api_version = api_version;
  }
  for (const api::Json& version : api::ArrayAt(content, "spec.versions")) {
    const StructuralSchema& structure = versions->structures.at(api::DefinedId(content, version).ApiVersion());
    auto kind = std::make_shared<Kind>(Kind{api::DefinedResource(content, version, OwnershipSchemaOf(structure))});
    kind->strategy = CustomStrategy(versions, kind->resource.type.api_version, JsonAt(version, "subresources.scale"));
    kind->openapi_schema = JsonAt(version, "schema.openAPIV3Schema");
    kind->deprecation = DeprecationOf(content, version, kind->resource);
    if (api::FlagAt(version, "served")) compiled.served.push_back(kind);
    if (api::FlagAt(version, "storage")) compiled.stored = kind;
  }
  std::ranges::sort(compiled.served, ServedBefore);
  return compiled;
}

void UpdateDefinitions(const Registry& registry, Definitions& definitions, std::span<const storage::Event> changes) {
  for (const storage::Event& change : changes) {
    const std::string_view name = Cut(change.key(), '/').second;
    definitions.by_name.Erase(name);
    if (change.after)
      definitions.by_name.Set(name, CompileDefinition(registry, change.after->value, change.after->revision));
    const bool awaits = change.after && !definitions.by_name.Find(name)->names_accepted;
    definitions.awaiting_names.Update(
        Cut(name, '.').second, [&](PersistentMap<bool>& names) { awaits ? names.Set(name, true) : names.Erase(name); });
  }
}

}  // namespace

Kinds Definitions::Served() const {
  Kinds served;
  for (const auto* entry : by_name.Entries())
    served.insert(served.end(), entry->second.served.begin(), entry->second.served.end());
  std::ranges::sort(served, ServedBefore);
  return served;
}

std::shared_ptr<DefinitionsView> ViewDefinitions(Registry& registry) {
  return std::make_shared<DefinitionsView>(registry.store(), std::vector{KeyPrefix(DefinitionResource())},
                                           std::bind_front(UpdateDefinitions, std::cref(registry)));
}

std::shared_ptr<DefinitionsView> InstallDefinedKinds(Registry& registry) {
  std::shared_ptr<DefinitionsView> definitions = ViewDefinitions(registry);
  const auto served =
      std::make_shared<CachedView<Kinds>>(registry.store(), std::vector{KeyPrefix(DefinitionResource())},
                                          [definitions] { return definitions->Get()->Served(); });
  registry.catalog().SetCustom([served] { return served->Get(); });
  registry.catalog().SetCustomIndex([definitions](std::string_view stored_as) {
    const std::shared_ptr<const Definitions> now = definitions->Get();
    const CompiledDefinition* definition = now->by_name.Find(stored_as);
    return definition != nullptr ? definition->served : Kinds();
  });
  return definitions;
}

}  // namespace skiff::apiserver
