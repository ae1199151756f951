#include "apiserver/custom/defined_kinds.h"

#include <algorithm>
#include <utility>

#include "api/codec.h"
#include "apiserver/custom/content.h"
#include "apiserver/custom/custom_strategy.h"
#include "apiserver/custom/definition.h"
#include "apiserver/registry/keys.h"

namespace skiff::apiserver {
namespace {

api::ResourceId DefinedId(const api::Json& content, const api::Json& version) {
  return {std::string(api::TextAt(content, "spec.group")), std::string(api::TextAt(version, "name")),
          std::string(api::TextAt(content, "spec.names.plural"))};
}

void AddDefinedViews(const api::Json& version, api::Resource& resource) {
  const std::vector<std::string> verbs = {"get", "patch", "update"};
  if (api::Find(version, "subresources.status") != nullptr)
    resource.subresources.push_back({"status", resource.type, verbs});
  if (api::Find(version, "subresources.scale") != nullptr) {
    resource.subresources.push_back({"scale", api::TypeOf<autoscaling::v1::Scale>(), verbs});
  }
  for (const api::Json& field : api::ArrayAt(version, "selectableFields")) {
    resource.selectable_fields.emplace_back(Cut(api::TextAt(field, "jsonPath"), '.').second);
  }
  for (const api::Json& column : api::ArrayAt(version, "additionalPrinterColumns")) {
    const auto text = [&](std::string_view key) { return std::string(api::TextAt(column, key)); };
    resource.columns.push_back({text("name"), text("type"), text("format"), text("description"),
                                static_cast<int>(api::IntegerAt(column, "priority")), text("jsonPath")});
  }
}

api::Resource DefinedResource(const api::Json& content, const api::Json& version, const CustomVersions& versions) {
  const api::Json& names = JsonAt(content, "status.acceptedNames");
  api::Resource resource{.id = DefinedId(content, version)};
  resource.type = {resource.id.ApiVersion(), std::string(api::TextAt(names, "kind")),
                   &meta::v1::Unstructured::default_instance(),
                   OwnershipSchemaOf(versions.structures.at(resource.id.ApiVersion()))};
  resource.namespaced = api::TextAt(content, "spec.scope") == "Namespaced";
  resource.singular = api::TextAt(names, "singular");
  resource.list_kind = api::TextAt(names, "listKind");
  resource.verbs = {"delete", "deletecollection", "get", "list", "patch", "create", "update", "watch"};
  resource.short_names = TextsAt(names, "shortNames");
  resource.categories = TextsAt(names, "categories");
  resource.stored_as = resource.id.Qualified();
  AddDefinedViews(version, resource);
  return resource;
}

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

CompiledDefinition CompileDefinition(const Registry& registry, std::string_view bytes, storage::Revision revision) {
  const api::Json content = ContentOf(api::Decode<meta::v1::Unstructured>(bytes));
  CompiledDefinition compiled{revision, api::MetaView(bytes).terminating(), HasTrueCondition(content, "NamesAccepted")};
  if (!IsEstablished(content)) return compiled;

  const auto versions = std::make_shared<CustomVersions>(
      CustomVersions{.defined_at = revision, .converter = {registry, JsonAt(content, "spec.conversion")}});
  for (const api::Json& version : api::ArrayAt(content, "spec.versions")) {
    const std::string api_version = DefinedId(content, version).ApiVersion();
    versions->structures.emplace(api_version, StructureOfVersion(version));
    if (api::FlagAt(version, "storage")) versions->storage_api_version = api_version;
  }
  for (const api::Json& version : api::ArrayAt(content, "spec.versions")) {
    auto kind = std::make_shared<Kind>(Kind{.resource = DefinedResource(content, version, *versions)});
    kind->strategy = CustomStrategy(versions, kind->resource.type.api_version, JsonAt(version, "subresources.scale"));
    kind->openapi_schema = JsonAt(version, "schema.openAPIV3Schema");
    kind->deprecation = DeprecationOf(content, version, kind->resource);
    if (api::FlagAt(version, "served")) compiled.served.push_back(kind);
    if (api::FlagAt(version, "storage")) compiled.stored = kind;
  }
  return compiled;
}

bool ServedBefore(const KindPtr& first, const KindPtr& second) {
  const api::ResourceId& a = first->resource.id;
  const api::ResourceId& b = second->resource.id;
  if (a.group != b.group) return a.group < b.group;
  return a.version != b.version ? VersionPrecedes(a.version, b.version) : a.name < b.name;
}

CompiledDefinitions RecompileDefinitions(const Registry& registry, const CompiledDefinitions& earlier) {
  CompiledDefinitions now;
  for (const Bytes& bytes : registry.ReadAll(DefinitionResource())) {
    const api::MetaView metadata(*bytes);
    const storage::Revision revision = ParseInteger(metadata.resource_version()).value_or(0);
    const auto known = earlier.by_name.find(metadata.name());
    const auto compiled =
        known != earlier.by_name.end() && known->second->revision == revision
            ? known->second
            : std::make_shared<const CompiledDefinition>(CompileDefinition(registry, *bytes, revision));
    now.by_name.emplace(metadata.name(), compiled);
    now.served.insert(now.served.end(), compiled->served.begin(), compiled->served.end());
  }
  std::ranges::sort(now.served, ServedBefore);
  return now;
}

}  // namespace

const CompiledDefinition* CompiledDefinitions::Find(std::string_view name) const {
  const auto found = by_name.find(name);
  return found != by_name.end() ? found->second.get() : nullptr;
}

CachedView<CompiledDefinitions> TrackDefinitions(Registry& registry) {
  return {registry.store(), {KeyPrefix(DefinitionResource())}, [&registry, last = CompiledDefinitions()]() mutable {
            last = RecompileDefinitions(registry, last);
            return last;
          }};
}

std::shared_ptr<CachedView<CompiledDefinitions>> InstallDefinedKinds(Registry& registry) {
  // Not make_shared, which would have to move it.
  std::shared_ptr<CachedView<CompiledDefinitions>> definitions(new auto(TrackDefinitions(registry)));
  registry.catalog().SetCustom([definitions] {
    const std::shared_ptr<const CompiledDefinitions> now = definitions->Get();
    return std::shared_ptr<const Kinds>(now, &now->served);
  });
  return definitions;
}

}  // namespace skiff::apiserver
