#include "apiserver/openapi/definitions.h"

#include <algorithm>

#include "apiserver/custom/definition.h"
#include "apiserver/custom/definition_fields.h"
#include "apiserver/openapi/descriptions.h"
#include "base/text.h"
#include "proto/meta/v1/meta.pb.h"

namespace skiff::apiserver {
namespace {

using api::JsonArray;
using api::JsonObject;
using api::Schema;

std::string_view ShortMessageName(std::string_view full) { return full.substr(full.rfind('.') + 1); }

std::string DefinitionNameOfMessage(std::string_view message) {
  if (message == "skiff.meta.v1.Quantity") return "io.k8s.apimachinery.pkg.api.resource.Quantity";
  if (message == "skiff.meta.v1.IntOrString") return "io.k8s.apimachinery.pkg.util.intstr.IntOrString";
  if (message == "skiff.meta.v1.RawExtension") return "io.k8s.apimachinery.pkg.runtime.RawExtension";
  const std::string_view name = Cut(message, '.').second;
  if (name.starts_with("apiextensions.")) return fmt::format("io.k8s.apiextensions-apiserver.pkg.apis.{}", name);
  if (name.starts_with("apiregistration.")) return fmt::format("io.k8s.kube-aggregator.pkg.apis.{}", name);
  return fmt::format("{}.{}", name.starts_with("meta.") ? "io.k8s.apimachinery.pkg.apis" : "io.k8s.api", name);
}

// Null for a custom kind.
const Schema* BuiltinSchemaOf(const api::Type& type) {
  if (!type.unstructured()) return &api::SchemaOf(*type.prototype);
  const api::Type& definition = DefinitionResource().type;
  return type.api_version == definition.api_version && type.kind == definition.kind ? &SchemaOfDefinitions() : nullptr;
}

// A custom kind goes by its group, backwards: com.example.v1.Widget.
std::string DefinitionNameOfType(const api::Type& type) {
  if (const Schema* schema = BuiltinSchemaOf(type)) return DefinitionNameOfMessage(schema->message_name);
  const auto [group, version] = Cut(type.api_version, '/');
  std::vector<std::string_view> labels = Split(group, '.');
  std::ranges::reverse(labels);
  return fmt::format("{}.{}.{}", fmt::join(labels, "."), version, type.kind);
}

void SetDescription(JsonObject& schema, std::string_view description) {
  if (!description.empty()) schema["description"] = description;
}

JsonObject& PropertiesOf(JsonObject& schema) {
  api::Json& properties = schema["properties"];
  return properties.is_object() ? properties.get_object() : properties.emplace_object();
}

void AddListMarkers(const Schema& list, JsonObject& schema) {
  schema["x-kubernetes-list-type"] = list.atomic ? "atomic" : list.keys.empty() ? "set" : "map";
  if (!list.merge_key.empty()) schema["x-kubernetes-patch-merge-key"] = list.merge_key;
  if (list.keys.empty()) return;
  JsonArray& keys = schema["x-kubernetes-list-map-keys"].emplace_array();
  for (const Schema::Key& key : list.keys) keys.emplace_back(key.name);
}

std::string PatchStrategyOf(const Schema::Member& member) {
  std::vector<std::string_view> words;
  if (member.schema->merged_by_patch) words.emplace_back("merge");
  if (member.retains_keys) words.emplace_back("retainKeys");
  if (member.replaced_by_patch) words.emplace_back("replace");
  return fmt::format("{}", fmt::join(words, ","));
}

}  // namespace

JsonObject GroupVersionKind(std::string_view api_version, std::string_view kind) {
  const auto [first, second] = Cut(api_version, '/');
  return {{"group", second.empty() ? second : first}, {"version", second.empty() ? first : second}, {"kind", kind}};
}

JsonObject OpenApiDefinitions::AddKind(const Kind& kind) {
  const api::Type& type = kind.resource.type;
  if (BuiltinSchemaOf(type) != nullptr) return AddType(type);
  JsonObject schema = {{"type", "object"}, {"x-kubernetes-preserve-unknown-fields", true}};
  if (kind.openapi_schema.is_object()) schema = kind.openapi_schema.get_object();
  PropertiesOf(schema)["metadata"] = Property({"metadata", Schema::Metadata()}, OpenApiDescription("", "metadata"));
  const std::string name = DefinitionNameOfType(type);
  definitions_[name] = std::move(schema);
  MarkAsKind(name, type.api_version, type.kind);
  return Reference(name);
}

JsonObject OpenApiDefinitions::AddType(const api::Type& type) {
  const Schema* schema = BuiltinSchemaOf(type);
  if (schema == nullptr) return {{"type", "object"}};
  JsonObject reference = AddMessage(*schema);
  MarkAsKind(DefinitionNameOfType(type), type.api_version, type.kind);
  return reference;
}

JsonObject OpenApiDefinitions::AddList(const api::Resource& resource) {
  const std::string item = DefinitionNameOfType(resource.type);
  const std::string name = item.substr(0, item.rfind('.') + 1) + resource.list_kind;
  JsonObject schema = {{"type", "object"}, {"required", JsonArray{"items"}}};
  PropertiesOf(schema)["metadata"] = AddMessage(api::SchemaOf(meta::v1::ListMeta::default_instance()));
  PropertiesOf(schema)["items"] = JsonObject{{"type", "array"}, {"items", Reference(item)}};
  definitions_[name] = std::move(schema);
  MarkAsKind(name, resource.type.api_version, resource.list_kind);
  return Reference(name);
}

void OpenApiDefinitions::MarkAsKind(const std::string& name, std::string_view api_version, std::string_view kind) {
  JsonObject& schema = definitions_[name].as_object();
  schema["x-kubernetes-group-version-kind"].emplace_array().push_back(GroupVersionKind(api_version, kind));
  for (const std::string_view field : {"apiVersion", "kind"}) {
    PropertiesOf(schema)[field] = JsonObject{{"type", "string"}, {"description", OpenApiDescription("", field)}};
  }
}

JsonObject OpenApiDefinitions::AddMessage(const Schema& message) {
  const std::string name = DefinitionNameOfMessage(message.message_name);
  if (definitions_.emplace(name, nullptr).second) {
    JsonObject schema = DefineMessage(message);
    SetDescription(schema, OpenApiDescription(ShortMessageName(message.message_name), ""));
    definitions_[name] = std::move(schema);
  }
  return Reference(name);
}

JsonObject OpenApiDefinitions::DefineMessage(const Schema& message) {
  switch (message.kind) {
    case Schema::Kind::kTime:
    case Schema::Kind::kMicroTime:
      return {{"type", "string"}, {"format", "date-time"}};
    case Schema::Kind::kQuantity:
      return StringOr("number");
    case Schema::Kind::kIntOrString: {
      JsonObject schema = StringOr("integer");
      schema["format"] = "int-or-string";
      return schema;
    }
    case Schema::Kind::kAny:
      return {};
    case Schema::Kind::kObject:
      break;
    default:
      return {{"type", "object"}};
  }
  JsonObject schema = {{"type", "object"}};
  JsonArray required;
  if (!message.members.empty()) AddProperties(message, PropertiesOf(schema), required);
  if (!required.empty()) schema["required"] = std::move(required);
  return schema;
}

void OpenApiDefinitions::AddProperties(const Schema& message, JsonObject& properties, JsonArray& required) {
  for (const Schema::Member& member : message.members) {
    if (member.shown == Schema::Shown::kInline) {
      AddProperties(*member.schema, properties, required);
      continue;
    }
    properties[member.name] = Property(member, OpenApiDescription(ShortMessageName(message.message_name), member.name));
    if (member.required) required.emplace_back(member.name);
  }
}

JsonObject OpenApiDefinitions::Property(const Schema::Member& member, std::string_view description) {
  const Schema& schema = *member.schema;
  JsonObject property = Value(schema);
  // In version 3 whatever stands beside a reference is ignored.
  if (version_ == Version::kV3 && property.contains("$ref")) {
    JsonObject reference = std::exchange(property, JsonObject());
    property["allOf"].emplace_array().push_back(std::move(reference));
  }
  SetDescription(property, description);
  if (const std::string strategy = PatchStrategyOf(member); !strategy.empty()) {
    property["x-kubernetes-patch-strategy"] = strategy;
  }
  if (schema.kind == Schema::Kind::kList) AddListMarkers(schema, property);
  if (schema.kind == Schema::Kind::kObject && schema.atomic) property["x-kubernetes-map-type"] = "atomic";
  return property;
}

JsonObject OpenApiDefinitions::Value(const Schema& schema) {
  switch (schema.kind) {
    case Schema::Kind::kBool:
      return {{"type", "boolean"}};
    case Schema::Kind::kInt32:
      return {{"type", "integer"}, {"format", "int32"}};
    case Schema::Kind::kInt64:
      return {{"type", "integer"}, {"format", "int64"}};
    case Schema::Kind::kScalar:
      return {{"type", "number"}, {"format", "double"}};
    case Schema::Kind::kString:
      return {{"type", "string"}};
    case Schema::Kind::kBytes:
      return {{"type", "string"}, {"format", "byte"}};
    case Schema::Kind::kList:
      return {{"type", "array"}, {"items", Value(*schema.element)}};
    case Schema::Kind::kBareList:
      return Value(*schema.members[0].schema);
    default:
      if (schema.repeated()) return {{"type", "object"}, {"additionalProperties", Value(*schema.element)}};
      return AddMessage(schema);
  }
}

JsonObject OpenApiDefinitions::StringOr(std::string_view type) const {
  if (version_ == Version::kV2) return {{"type", "string"}};
  return {{"oneOf", JsonArray{JsonObject{{"type", "string"}}, JsonObject{{"type", type}}}}};
}

JsonObject OpenApiDefinitions::Reference(std::string_view name) const {
  return {{"$ref", fmt::format("#/{}/{}", version_ == Version::kV3 ? "components/schemas" : "definitions", name)}};
}

}  // namespace skiff::apiserver
