#include "apiserver/custom/schema.h"

#include <algorithm>
#include <utility>

#include "apiserver/custom/cel_validation.h"
#include "apiserver/custom/content.h"
#include "cel/library.h"

namespace skiff::apiserver {
namespace {

// In the order of Structure::Type.
constexpr std::string_view kStructureTypeNames[] = {"",        "object", "array",   "string",
                                                    "integer", "number", "boolean", "integer,string"};

StructuralSchema::Type StructureTypeOf(const api::Json& schema) {
  if (api::FlagAt(schema, "x-kubernetes-int-or-string")) return StructuralSchema::Type::kIntOrString;
  const auto* found = std::ranges::find(kStructureTypeNames, api::TextAt(schema, "type"));
  return found == std::end(kStructureTypeNames) ? StructuralSchema::Type::kAny
                                                : static_cast<StructuralSchema::Type>(found - kStructureTypeNames);
}

template <typename Number>
std::optional<Number> SchemaNumber(const api::Json& schema, std::string_view key) {
  const api::Json& value = JsonAt(schema, key);
  if (value.is_int64()) return static_cast<Number>(value.get_int64());
  if (std::is_floating_point_v<Number> && value.is_number()) return value.to_number<Number>();
  return std::nullopt;
}

void ReadConstraints(const api::Json& schema, const FieldPath& at, StructuralSchema& node) {
  const auto span = [&](std::string_view least, std::string_view most) {
    return StructuralSchema::Span{SchemaNumber<int64_t>(schema, least), SchemaNumber<int64_t>(schema, most)};
  };
  node.required = TextsAt(schema, "required");
  node.allowed = api::ArrayAt(schema, "enum");
  if (constexpr size_t kFewestWorthHashing = 16; node.allowed.size() >= kFewestWorthHashing) {
    for (const api::Json& value : node.allowed) node.allowed_texts.insert(api::SortedJsonText(value));
  }
  node.format = api::TextAt(schema, "format");
  if (!node.format.empty()) node.format_test = cel::FindFormat(node.format);
  node.length = span("minLength", "maxLength");
  node.item_count = span("minItems", "maxItems");
  node.property_count = span("minProperties", "maxProperties");
  node.minimum = {SchemaNumber<double>(schema, "minimum"), api::FlagAt(schema, "exclusiveMinimum")};
  node.maximum = {SchemaNumber<double>(schema, "maximum"), api::FlagAt(schema, "exclusiveMaximum")};
  node.multiple_of = SchemaNumber<double>(schema, "multipleOf");
  const std::string_view pattern = api::TextAt(schema, "pattern");
  if (pattern.empty()) return;
  const Result<std::shared_ptr<const re2::RE2>> compiled = cel::CompilePattern(pattern);
  node.pattern = compiled.value_or(nullptr);
  if (!compiled.ok()) {
    at("pattern").Invalid(pattern, "must be a valid regular expression, but isn't: " + compiled.error().message);
  }
}

class StructureCompiler {
 public:
  explicit StructureCompiler(std::vector<std::string>& warnings) : warnings_(warnings) {}

  StructuralSchema Compile(const api::Json& schema, const FieldPath& at, const RuleSetting& setting,
                           bool root = false) {
    StructuralSchema node;
    node.type = StructureTypeOf(schema);
    node.nullable = api::FlagAt(schema, "nullable");
    node.preserves_unknown = api::FlagAt(schema, "x-kubernetes-preserve-unknown-fields");
    node.resource = root || api::FlagAt(schema, "x-kubernetes-embedded-resource");
    node.atomic_map = api::TextAt(schema, "x-kubernetes-map-type") == "atomic";
    const std::string_view list_type = api::TextAt(schema, "x-kubernetes-list-type");
    if (list_type == "set") node.list_type = StructuralSchema::ListType::kSet;
    if (list_type == "map") node.list_type = StructuralSchema::ListType::kMap;
    node.list_keys = TextsAt(schema, "x-kubernetes-list-map-keys");
    if (const api::Json* fallback = api::Find(schema, "default")) {
      node.fallback.emplace(*fallback);
      node.fallback_bytes = api::JsonText(*fallback).size();
    }
    ReadConstraints(schema, at, node);
    if (node.type == StructuralSchema::Type::kString && !node.format.empty() && node.format_test == nullptr &&
        node.format != "password") {
      warnings_.push_back("unrecognized format " + Quoted(node.format));
    }
    ReadChildren(schema, at, setting, node);
    ReadAlternatives(schema, at, node);
    CompileRules(api::ArrayAt(schema, "x-kubernetes-validations"), at("x-kubernetes-validations"), setting, node,
                 warnings_);
    node.has_defaults |= node.fallback.has_value();
    node.has_rules |= !node.rules.empty();
    return node;
  }

 private:
  std::unique_ptr<StructuralSchema> Child(const api::Json& schema, const FieldPath& at, const RuleSetting& setting,
                                          StructuralSchema& parent) {
    auto child = std::make_unique<StructuralSchema>(Compile(schema, at, setting));
    parent.has_defaults |= child->has_defaults;
    parent.has_rules |= child->has_rules;
    return child;
  }

  void ReadChildren(const api::Json& schema, const FieldPath& at, const RuleSetting& setting, StructuralSchema& node) {
    for (const auto& property : MembersAt(schema, "properties")) {
      node.properties.emplace(property.key(),
                              Child(property.value(), at("properties").Key(property.key()), setting, node));
    }
    if (const api::Json& additional = JsonAt(schema, "additionalProperties"); additional.is_object()) {
      node.additional = Child(additional, at("additionalProperties"), setting.Within(node.property_count), node);
    } else if (additional == true) {
      node.additional = Child(api::JsonObject{{"nullable", true}}, at, setting, node);
    }
    if (const api::Json& items = JsonAt(schema, "items"); items.is_object()) {
      RuleSetting inner = setting.Within(node.item_count);
      if (inner.unpaired == nullptr && node.list_type != StructuralSchema::ListType::kMap) inner.unpaired = &at;
      node.items = Child(items, at("items"), inner, node);
    }
  }

  void ReadAlternatives(const api::Json& schema, const FieldPath& at, StructuralSchema& node) {
    for (const auto& [key, list] :
         {std::pair{"allOf", &node.all_of}, {"anyOf", &node.any_of}, {"oneOf", &node.one_of}}) {
      std::vector<StructuralSchema>& into = *list;
      ForEachJsonItem(api::ArrayAt(schema, key), at(key), [&](const api::Json& alternative, const FieldPath& path) {
        into.push_back(Compile(alternative, path, {}));
      });
    }
    if (const api::Json* negated = api::Find(schema, "not")) node.none_of.push_back(Compile(*negated, at("not"), {}));
  }

  std::vector<std::string>& warnings_;
};

api::SchemaPtr OwnershipOfList(const StructuralSchema& list) {
  auto schema = std::make_shared<api::Schema>();
  schema->kind = api::Schema::Kind::kList;
  schema->atomic = list.list_type == StructuralSchema::ListType::kAtomic;
  schema->element = list.items ? OwnershipSchemaOf(*list.items) : api::Schema::Any();
  for (const std::string& name : list.list_keys) {
    const StructuralSchema* key = list.items ? list.items->Member(name) : nullptr;
    schema->keys.push_back({name, key != nullptr && key->fallback ? *key->fallback : api::Json()});
  }
  std::ranges::sort(schema->keys, {}, &api::Schema::Key::name);
  return schema;
}

api::SchemaPtr OwnershipOfObject(const StructuralSchema& object) {
  auto schema = std::make_shared<api::Schema>();
  schema->kind = api::Schema::Kind::kObject;
  schema->atomic = object.atomic_map;
  if (object.resource) {
    schema->Add("apiVersion", api::Schema::Scalar());
    schema->Add("kind", api::Schema::Scalar());
    schema->Add("metadata", api::Schema::Metadata());
  }
  for (const auto& [name, property] : object.properties) {
    if (!object.resource || !IsResourceHeader(name)) schema->Add(name, OwnershipSchemaOf(*property));
  }
  if (object.additional) {
    schema->element = OwnershipSchemaOf(*object.additional);
  } else if (object.preserves_unknown || object.properties.empty()) {
    schema->element = api::Schema::Any();
  }
  return schema;
}

}  // namespace

std::string_view StructuralSchema::TypeName() const { return kStructureTypeNames[static_cast<int>(type)]; }

const StructuralSchema* StructuralSchema::Member(std::string_view name) const {
  const auto found = properties.find(name);
  return found != properties.end() ? found->second.get() : additional.get();
}

std::string StructuralSchema::IdentityOf(const api::Json& item) const {
  if (list_type != ListType::kMap || !item.is_object()) return api::SortedJsonText(item);
  api::JsonObject keys;
  for (const std::string& name : list_keys) {
    if (const api::Json* key = item.get_object().if_contains(name)) keys[name] = *key;
  }
  return api::SortedJsonText(std::move(keys));
}

StructuralSchema CompileStructure(const api::Json& schema, const FieldPath& at, std::vector<std::string>& warnings) {
  EstimatedTotal total;
  StructuralSchema structure = StructureCompiler(warnings).Compile(schema, at, {.total = &total}, true);
  total.Check(at);
  return structure;
}

api::SchemaPtr OwnershipSchemaOf(const StructuralSchema& structure) {
  if (structure.type == StructuralSchema::Type::kArray) return OwnershipOfList(structure);
  if (structure.type == StructuralSchema::Type::kObject || !structure.properties.empty())
    return OwnershipOfObject(structure);
  return structure.type == StructuralSchema::Type::kAny ? api::Schema::Any() : api::Schema::Scalar();
}

std::optional<FollowedPath> FollowPath(const StructuralSchema& from, std::string_view path) {
  FollowedPath followed{&from, ""};
  while (!path.empty()) {
    const bool quoted = path.starts_with("['");
    const size_t end = quoted ? path.find("']", 2) : std::min(path.find_first_of(".[", 1), path.size());
    if (quoted ? end == std::string_view::npos : path[0] != '.') return std::nullopt;
    const std::string_view name = path.substr(0, end).substr(quoted ? 2 : 1);
    followed.text += followed.end->properties.contains(name) ? fmt::format(".{}", name) : fmt::format("[{}]", name);
    followed.end = followed.end->Member(name);
    if (followed.end == nullptr) return std::nullopt;
    path.remove_prefix(end + (quoted ? 2 : 0));
  }
  return followed;
}

}  // namespace skiff::apiserver
