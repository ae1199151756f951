#pragma once

#include <string>
#include <string_view>

#include "api/json.h"
#include "api/managed/field_set.h"
#include "api/schema.h"

// From objects to the sets of their fields. Sets are returned as the text that a FieldSet views.
namespace skiff::api {

// The fields that a write can own. No write owns an object's type, name, UID, versions or creation time.
enum class FieldScope { kAll, kAllButStatus, kAllButSpec, kStatusOnly };

struct FieldChanges {
  std::string changed = "{}";  // Added, or given another value.
  std::string removed = "{}";
};

// A whole object's schema, with its apiVersion, kind and metadata where it is a custom one.
SchemaPtr RootSchemaOf(const Type& type);

// Of canonical bytes, without parsing them; parts that are equal are not entered. Empty bytes are an empty object.
FieldChanges CompareFields(const Type& type, std::string_view before, std::string_view after, FieldScope scope);
FieldChanges CompareFields(const Schema& root, const Json& before, const Json& after, FieldScope scope);

// The fields that applying this configuration claims. kBadRequest if the schema lacks one, or a list repeats a key.
Result<std::string> ConfiguredFields(const Schema& root, const Json& configuration, FieldScope scope);

// Whether the value's parts have owners of their own.
bool IsGranular(const Schema& schema, const Json& value);
// That of a member of a granular object. Null if there can be no such member.
const Schema* MemberSchema(const Schema& object, std::string_view name);
// The step that leads to an element of a granular list.
std::string ElementStep(const Schema& list, const Json& element);

}  // namespace skiff::api
