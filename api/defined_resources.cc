#include "api/defined_resources.h"

#include <re2/re2.h>

#include <algorithm>
#include <string>
#include <tuple>

#include "api/wire.h"
#include "base/re2_view.h"
#include "base/text.h"
#include "proto/autoscaling/v1/autoscaling.pb.h"

namespace skiff::api {
namespace {

// The lower, the more it is preferred.
std::tuple<int, int64_t, int64_t, std::string_view> VersionRank(std::string_view name) {
  static const LazyRE2 kVersion = {R"(v(\d+)(?:(alpha|beta)(\d+))?)"};
  int64_t major = 0;
  std::string stage;
  std::string minor;
  if (!RE2::FullMatch(Re2View(name), *kVersion, &major, &stage, &minor)) return {3, 0, 0, name};
  return {stage.empty() ? 0 : stage == "beta" ? 1 : 2, -major, -ParseInteger(minor).value_or(0), name};
}

void AddDefinedViews(const Json& version, Resource& resource) {
  const std::vector<std::string> verbs = {"get", "patch", "update"};
  if (Find(version, "subresources.status") != nullptr)
    resource.subresources.push_back({"status", resource.type, verbs});
  if (Find(version, "subresources.scale") != nullptr) {
    resource.subresources.push_back({"scale", TypeOf<autoscaling::v1::Scale>(), verbs});
  }
  for (const Json& field : ArrayAt(version, "selectableFields")) {
    resource.selectable_fields.emplace_back(Cut(TextAt(field, "jsonPath"), '.').second);
  }
  for (const Json& column : ArrayAt(version, "additionalPrinterColumns")) {
    const auto text = [&](std::string_view key) { return std::string(TextAt(column, key)); };
    resource.columns.push_back({text("name"), text("type"), text("format"), text("description"),
                                static_cast<int>(IntegerAt(column, "priority")), text("jsonPath")});
  }
}

}  // namespace

ResourceId DefinedId(const Json& content, const Json& version) {
  return {std::string(TextAt(content, "spec.group")), std::string(TextAt(version, "name")),
          std::string(TextAt(content, "spec.names.plural"))};
}

Resource DefinedResource(const Json& content, const Json& version, SchemaPtr schema) {
  Resource resource{.id = DefinedId(content, version)};
  resource.type = {resource.id.ApiVersion(), std::string(TextAt(content, "status.acceptedNames.kind")),
                   &meta::v1::Unstructured::default_instance(), std::move(schema)};
  resource.namespaced = TextAt(content, "spec.scope") == "Namespaced";
  resource.singular = TextAt(content, "status.acceptedNames.singular");
  resource.list_kind = TextAt(content, "status.acceptedNames.listKind");
  resource.verbs = {"delete", "deletecollection", "get", "list", "patch", "create", "update", "watch"};
  for (const Json& name : ArrayAt(content, "status.acceptedNames.shortNames"))
    resource.short_names.emplace_back(TextAt(name, ""));
  for (const Json& name : ArrayAt(content, "status.acceptedNames.categories"))
    resource.categories.emplace_back(TextAt(name, ""));
  resource.stored_as = resource.id.Qualified();
  AddDefinedViews(version, resource);
  return resource;
}

std::vector<Resource> ResourcesServedBy(std::string_view definition) {
  std::vector<Resource> served;
  const Result<Json> content = ParseJson(wire::Dig(definition, {meta::v1::Unstructured::kContentFieldNumber}));
  if (!content.ok() || !HasTrueCondition(*content, "Established")) return served;
  for (const Json& version : ArrayAt(*content, "spec.versions")) {
    if (FlagAt(version, "served")) served.push_back(DefinedResource(*content, version, nullptr));
  }
  std::ranges::sort(served, VersionPrecedes, [](const Resource& each) { return std::string_view(each.id.version); });
  return served;
}

bool HasTrueCondition(const Json& content, std::string_view type) {
  return std::ranges::any_of(ArrayAt(content, "status.conditions"), [&](const Json& condition) {
    return TextAt(condition, "type") == type && TextAt(condition, "status") == "True";
  });
}

bool VersionPrecedes(std::string_view a, std::string_view b) { return VersionRank(a) < VersionRank(b); }

}  // namespace skiff::api
