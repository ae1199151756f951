#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "api/json.h"
#include "api/schema.h"
#include "apiserver/validation/validation.h"
#include "cel/formats.h"
#include "cel/program.h"

namespace re2 {
class RE2;
}

namespace skiff::apiserver {

// One of a schema's x-kubernetes-validations.
struct ValidationRule {
  std::string source;
  cel::Program program;
  std::string message;
  std::optional<cel::Program> message_program;
  std::string reason;
  std::string field_path;   // To append to the path of the value, such as ".port".
  bool transition = false;  // It reads oldSelf.
  bool optional_old = false;
  std::string message_source;  // Of `message_program`.
};

// An OpenAPI schema of a definition, compiled: what a custom object, or one value in it, must be.
struct StructuralSchema {
  enum class Type { kAny, kObject, kArray, kString, kInteger, kNumber, kBoolean, kIntOrString };
  enum class ListType { kAtomic, kSet, kMap };

  // Bounds on a length or a count.
  struct Span {
    std::optional<int64_t> least;
    std::optional<int64_t> most;
  };
  struct Bound {
    std::optional<double> value;
    bool exclusive = false;
  };

  // As the schema spells it. Empty for kAny.
  std::string_view TypeName() const;
  // What describes this member of an object, or null.
  const StructuralSchema* Member(std::string_view name) const;
  // What makes an item of a set or a map differ from the others, as text.
  std::string IdentityOf(const api::Json& item) const;

  Type type = Type::kAny;
  bool nullable = false;
  bool preserves_unknown = false;
  bool resource = false;  // The root or an embedded resource: it has an apiVersion, a kind and metadata.
  bool atomic_map = false;
  std::map<std::string, std::unique_ptr<StructuralSchema>, std::less<>> properties;
  std::unique_ptr<StructuralSchema> additional;
  std::unique_ptr<StructuralSchema> items;
  ListType list_type = ListType::kAtomic;
  std::vector<std::string> list_keys;
  std::optional<api::Json> fallback;  // The default.
  size_t fallback_bytes = 0;

  std::vector<std::string> required;
  api::JsonArray allowed;
  std::string format;
  cel::FormatTest format_test = nullptr;
  std::shared_ptr<const re2::RE2> pattern;
  Span length;
  Span item_count;
  Span property_count;
  Bound minimum;
  Bound maximum;
  std::optional<double> multiple_of;
  std::vector<StructuralSchema> all_of;
  std::vector<StructuralSchema> any_of;
  std::vector<StructuralSchema> one_of;
  std::vector<StructuralSchema> none_of;  // `not`.

  cel::ShapePtr shape;
  double shortest_text = 1;  // In bytes of JSON, which bounds how many fit in a request.
  std::vector<ValidationRule> rules;

  // Here or anywhere below.
  bool has_defaults = false;
  bool has_rules = false;

  std::unordered_set<std::string> allowed_texts;  // As SortedJsonText, if there are many.
};

// Reports patterns and rules that do not compile. Such a rule is left out.
StructuralSchema CompileStructure(const api::Json& schema, const FieldPath& at, std::vector<std::string>& warnings);

// What server-side apply needs to know of it.
api::SchemaPtr OwnershipSchemaOf(const StructuralSchema& structure);

// The members that every resource has, whatever its schema says.
inline bool IsResourceHeader(std::string_view name) {
  return name == "apiVersion" || name == "kind" || name == "metadata";
}

// A simple JSON path such as ".spec.ports['a.b']", followed through a structure.
struct FollowedPath {
  const StructuralSchema* end;
  std::string text;  // As a field path writes it.
};
std::optional<FollowedPath> FollowPath(const StructuralSchema& from, std::string_view path);

}  // namespace skiff::apiserver
