#pragma once

#include <string>
#include <string_view>

#include "api/json.h"
#include "api/type.h"
#include "apiserver/validation/validation.h"

// The JSON of an unstructured object: all of it but the metadata.
namespace skiff::apiserver {

const std::string& ContentTextOf(const api::Message& object);
// Always a JSON object.
api::Json ContentOf(const api::Message& object);
void SetContent(api::Message& object, const api::Json& content);

// What lies at a dotted path, or JSON's null.
const api::Json& JsonAt(const api::Json& root, std::string_view path);
const api::JsonObject& MembersAt(const api::Json& root, std::string_view path);
std::vector<std::string> TextsAt(const api::Json& root, std::string_view path);
// The place at a dotted path, made if need be. Whatever is in the way and is no object is replaced by one.
api::Json& PlaceAt(api::Json& root, std::string_view path);

// A value as a Cause shows it. Empty if it is too large.
std::string ShownJson(const api::Json& value);

// Calls visit(item, its path) for each item of the list at `at`.
template <typename Array, typename Visit>
void ForEachJsonItem(Array& items, const FieldPath& at, Visit visit) {
  for (size_t i = 0; i < items.size(); ++i) {
    const std::string index = std::to_string(i);
    visit(items[i], at.Key(index));
  }
}

}  // namespace skiff::apiserver
