#include "apiserver/custom/schema_validation.h"

#include <algorithm>
#include <utility>

#include "apiserver/custom/cel_validation.h"
#include "apiserver/custom/pruning.h"
#include "apiserver/custom/value_validation.h"

namespace skiff::apiserver {
namespace structural {
namespace {

constexpr std::string_view kPreserve = "x-kubernetes-preserve-unknown-fields";
constexpr std::string_view kEmbedded = "x-kubernetes-embedded-resource";
constexpr std::string_view kIntOrString = "x-kubernetes-int-or-string";
constexpr std::string_view kListType = "x-kubernetes-list-type";
constexpr std::string_view kListKeys = "x-kubernetes-list-map-keys";
constexpr std::string_view kMapType = "x-kubernetes-map-type";

bool Has(const api::Json& schema, std::string_view keyword) { return api::Find(schema, keyword) != nullptr; }

// Reports a type other than the one that `why` demands.
void RequireType(const api::Json& schema, std::string_view wanted, const FieldPath& at, std::string_view why) {
  const std::string_view type = api::TextAt(schema, "type");
  if (type.empty()) return at("type").Required(why);
  if (type != wanted) at("type").Invalid(type, why);
}

template <typename Visit>
void ForEachAlternative(const api::Json& schema, const FieldPath& at, Visit visit) {
  for (const std::string_view keyword : {"allOf", "anyOf", "oneOf"}) {
    ForEachJsonItem(api::ArrayAt(schema, keyword), at(keyword), visit);
  }
  if (Has(schema, "not")) visit(JsonAt(schema, "not"), at("not"));
}

void CheckKeywords(const api::Json& schema, const FieldPath& at) {
  for (const std::string_view keyword :
       {"id", "$ref", "$schema", "additionalItems", "patternProperties", "definitions", "dependencies"}) {
    if (Has(schema, keyword)) at(keyword).Forbidden(fmt::format("{} is not supported", keyword));
  }
  if (Has(schema, "type")) {
    at("type").OneOf(api::TextAt(schema, "type"), {"array", "boolean", "integer", "number", "object", "string"});
  }
  if (Has(schema, "uniqueItems")) {
    at("uniqueItems").Forbidden("uniqueItems cannot be set to true since the runtime complexity becomes quadratic");
  }
  if (JsonAt(schema, "items").is_array()) at("items").Forbidden("items must be a schema object and not an array");
  if (Has(schema, "properties") && Has(schema, "additionalProperties") &&
      !api::FlagAt(schema, "additionalProperties")) {
    at("additionalProperties").Forbidden("additionalProperties and properties are mutual exclusive");
  }
  if (JsonAt(schema, kPreserve) == false) at(kPreserve).Invalid("must be true or undefined");
}

// Within allOf, anyOf, oneOf or not: it may constrain values, but say nothing of their structure.
void CheckAlternative(const api::Json& schema, const FieldPath& at, bool may_name_type) {
  CheckKeywords(schema, at);
  constexpr std::string_view kStructuring[] = {"type",
                                               "additionalProperties",
                                               "default",
                                               "title",
                                               "description",
                                               "nullable",
                                               kPreserve,
                                               kEmbedded,
                                               kIntOrString,
                                               kListType,
                                               kListKeys,
                                               kMapType,
                                               "x-kubernetes-validations"};
  for (const std::string_view keyword : kStructuring) {
    if (Has(schema, keyword) && !(keyword == "type" && may_name_type))
      at(keyword).Forbidden("must be empty to be structural");
  }
  for (const auto& property : MembersAt(schema, "properties")) {
    CheckAlternative(property.value(), at("properties").Key(property.key()), false);
  }
  if (JsonAt(schema, "items").is_object()) CheckAlternative(JsonAt(schema, "items"), at("items"), false);
  ForEachAlternative(
      schema, at, [&](const api::Json& inner, const FieldPath& path) { CheckAlternative(inner, path, may_name_type); });
}

// Whether it spells out "an integer or a string", the one use of types that alternatives may make.
bool SpellsIntOrString(const api::Json& schema) {
  const api::JsonArray either = {api::JsonObject{{"type", "integer"}}, api::JsonObject{{"type", "string"}}};
  const api::JsonArray& all = api::ArrayAt(schema, "allOf");
  return api::ArrayAt(schema, "anyOf") == either || (!all.empty() && api::ArrayAt(all[0], "anyOf") == either);
}

void CheckListKeys(const api::Json& schema, const FieldPath& at) {
  const api::Json& items = JsonAt(schema, "items");
  const std::vector<std::string> keys = TextsAt(schema, kListKeys);
  if (keys.empty()) at(kListKeys).Required("must not be empty if x-kubernetes-list-type is map");
  if (!items.is_object()) return;
  if (api::TextAt(items, "type") != "object") {
    return at("items.type")
        .Invalid(api::TextAt(items, "type"), "must be object if parent array's x-kubernetes-list-type is map");
  }
  SeenNames seen;
  for (const std::string& name : keys) {
    if (!seen.Insert(name)) at(kListKeys).Invalid("must not contain duplicate entries");
    const api::Json* key = MembersAt(items, "properties").if_contains(name);
    if (key == nullptr) return at(kListKeys).Invalid("entries must all be names of item properties");
    const FieldPath properties = at("items.properties");
    const FieldPath path = properties.Key(name);
    if (const std::string_view type = api::TextAt(*key, "type"); type == "object" || type == "array") {
      path("type").Invalid(type, "must be a scalar type if parent array's x-kubernetes-list-type is map");
    }
    if (!Has(*key, "default") && !Contains(TextsAt(items, "required"), name)) {
      path("default").Required(
          "this property is in x-kubernetes-list-map-keys, so it must have a default or be a required property");
    }
    if (Has(*key, "nullable"))
      path("nullable").Forbidden("this property is in x-kubernetes-list-map-keys, so it cannot be nullable");
  }
}

void CheckSetItems(const api::Json& items, const FieldPath& at) {
  constexpr std::string_view kWhy = "must be atomic as item of a list with x-kubernetes-list-type=set";
  const std::string_view type = api::TextAt(items, "type");
  if (type == "object" && api::TextAt(items, kMapType) != "atomic") at(kMapType).Invalid(kWhy);
  if (type == "array" && Has(items, kListType) && api::TextAt(items, kListType) != "atomic")
    at(kListType).Invalid(kWhy);
}

void CheckMergeStrategy(const api::Json& schema, const FieldPath& at) {
  if (Has(schema, kMapType)) {
    RequireType(schema, "object", at, "must be object if x-kubernetes-map-type is specified");
    at(kMapType).OneOf(api::TextAt(schema, kMapType), {"atomic", "granular"});
  }
  const std::string_view list_type = api::TextAt(schema, kListType);
  if (Has(schema, kListKeys) && list_type != "map") {
    at(kListType).Invalid(list_type, "must be map if x-kubernetes-list-map-keys is non-empty");
  }
  if (!Has(schema, kListType)) return;
  RequireType(schema, "array", at, "must be array if x-kubernetes-list-type is specified");
  at(kListType).OneOf(list_type, {"atomic", "set", "map"});
  if (list_type == "map") CheckListKeys(schema, at);
  if (list_type == "set") CheckSetItems(JsonAt(schema, "items"), at("items"));
  if (list_type != "atomic" && Has(schema, "items.nullable")) {
    at("items.nullable").Forbidden(fmt::format("cannot be nullable when x-kubernetes-list-type is {}", list_type));
  }
}

void CheckResource(const api::Json& schema, const FieldPath& at) {
  for (const std::string_view header : {"apiVersion", "kind", "metadata"}) {
    const api::Json* described = MembersAt(schema, "properties").if_contains(header);
    const std::string_view wanted = header == "metadata" ? "object" : "string";
    if (described == nullptr || api::TextAt(*described, "type") == wanted) continue;
    at("properties").Key(header)("type").Invalid(api::TextAt(*described, "type"), fmt::format("must be {}", wanted));
  }
  if (Has(schema, "additionalProperties")) at("additionalProperties").Forbidden("must not be used on a resource");
}

// `role` says what the schema describes, for the message about a missing type.
void CheckNode(const api::Json& schema, const FieldPath& at, std::string_view role) {
  CheckKeywords(schema, at);
  CheckMergeStrategy(schema, at);
  if (Has(schema, kEmbedded)) {
    RequireType(schema, "object", at, "must be object if x-kubernetes-embedded-resource is true");
    if (!Has(schema, "properties") && !Has(schema, kPreserve)) {
      at("properties")
          .Required(
              "must not be empty if x-kubernetes-embedded-resource is true without "
              "x-kubernetes-preserve-unknown-fields");
    }
    CheckResource(schema, at);
  } else if (!Has(schema, "type") && !Has(schema, kIntOrString) && !Has(schema, kPreserve)) {
    at("type").Required(fmt::format("must not be empty {}", role));
  }
  if (Has(schema, kIntOrString) && Has(schema, kPreserve)) {
    at(kPreserve).Invalid("must be false if x-kubernetes-int-or-string is true");
  }
  if (api::TextAt(schema, "type") == "array" && !Has(schema, "items")) at("items").Required("must be specified");

  for (const auto& property : MembersAt(schema, "properties")) {
    CheckNode(property.value(), at("properties").Key(property.key()), "for specified object fields");
  }
  for (const auto& [keyword, what] :
       {std::pair{"items", "for specified array items"}, {"additionalProperties", "for specified object fields"}}) {
    if (JsonAt(schema, keyword).is_object()) CheckNode(JsonAt(schema, keyword), at(keyword), what);
  }
  ForEachAlternative(schema, at, [&](const api::Json& alternative, const FieldPath& path) {
    CheckAlternative(alternative, path, SpellsIntOrString(schema));
  });
}

void CheckRootMetadata(const api::Json& root, const FieldPath& at) {
  const auto only = [](const api::JsonObject& object, std::string_view one, std::string_view other) {
    return std::ranges::all_of(object,
                               [&](const auto& member) { return member.key() == one || member.key() == other; });
  };
  api::JsonObject metadata = MembersAt(root, "properties.metadata");
  metadata.erase("default");
  if (!only(metadata, "type", "properties") ||
      !only(MembersAt(root, "properties.metadata.properties"), "name", "generateName")) {
    at.Forbidden("must not specify anything other than name and generateName, but metadata is implicitly specified");
  }
}

void ForbidDefaults(const api::Json& schema, const FieldPath& at, std::string_view header) {
  if (Has(schema, "default")) at("default").Forbidden(fmt::format("must not be set in top-level {}", header));
  for (const auto& property : MembersAt(schema, "properties")) {
    ForbidDefaults(property.value(), at("properties").Key(property.key()), header);
  }
}

// As it is written, without the defaults of its own fields.
void CheckDefault(const StructuralSchema& structure, const FieldPath& at) {
  api::Json value = *structure.fallback;
  api::FieldWarnings unknown;
  PruneToStructure(structure, value, unknown);
  if (!unknown.empty())
    return at.Add(InvalidCause(at.Text(), ShownJson(*structure.fallback), "must not have unknown fields"));
  std::vector<Cause> causes = CheckConstraints({structure, value, nullptr, at});
  std::vector<std::string> warnings;
  if (causes.empty()) CheckRules({structure, value, nullptr, at}, causes, warnings);
  for (Cause& cause : causes) at.Add(std::move(cause));
}

}  // namespace
}  // namespace structural

void CheckStructural(const api::Json& schema, const FieldPath& at) {
  structural::CheckNode(schema, at, "at the root");
  if (!structural::Has(schema, structural::kEmbedded)) structural::CheckResource(schema, at);
  structural::CheckRootMetadata(schema, at("properties").Key("metadata"));
  for (const auto& property : MembersAt(schema, "properties")) {
    if (!IsResourceHeader(property.key())) continue;
    structural::ForbidDefaults(property.value(), at("properties").Key(property.key()), property.key());
  }
  if (const std::string_view type = api::TextAt(schema, "type"); !type.empty() && type != "object") {
    at("type").Invalid(type, "must be object at the root");
  }
  if (structural::Has(schema, "nullable")) at("nullable").Forbidden("nullable cannot be true at the root");
}

void CheckDefaults(const StructuralSchema& structure, const FieldPath& at) {
  if (!structure.has_defaults) return;
  if (structure.fallback) structural::CheckDefault(structure, at("default"));
  for (const auto& [name, property] : structure.properties) CheckDefaults(*property, at("properties").Key(name));
  if (structure.items) CheckDefaults(*structure.items, at("items"));
  if (structure.additional) CheckDefaults(*structure.additional, at("additionalProperties"));
}

}  // namespace skiff::apiserver
