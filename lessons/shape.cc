#include "lessons/shape.h"

#include <algorithm>
#include <limits>
#include <tuple>

#include <fmt/ranges.h>

#include "api/codec.h"
#include "base/text.h"

namespace skiff::lessons {
namespace {

// What the value should have been. Empty if it is that.
std::string_view Unmet(const api::Json& value, Form form) {
  switch (form) {
    case Form::kText:
      return value.is_string() ? "" : value.is_null() || value.is_array() ? "text" : "text; put it in quotes";
    case Form::kCount:
      return value.is_int64() && value.get_int64() >= 0 && value.get_int64() <= std::numeric_limits<int32_t>::max()
                 ? ""
                 : "a whole number from 0 to 2147483647";
    case Form::kFlag:
      return value.is_bool() ? "" : "true or false";
    case Form::kMap:
      return value.is_object() ? "" : "a map";
    case Form::kList:
      return value.is_array() ? "" : "a list";
    case Form::kAny:
      break;
  }
  return "";
}

// Only the keys are left, so that a pattern such as ">= 3" passes for a number.
api::Json KeysOnly(const api::Json& value) {
  if (const api::JsonArray* items = value.if_array()) {
    api::JsonArray kept;
    for (const api::Json& item : *items) {
      if (item.is_object()) kept.push_back(KeysOnly(item));
    }
    return kept;
  }
  if (!value.is_object()) return nullptr;
  api::JsonObject kept;
  for (const auto& field : value.get_object()) {
    if (!field.key().starts_with('$')) kept[field.key()] = KeysOnly(field.value());  // Not a patch's directives.
  }
  return kept;
}

}  // namespace

Error Mistake(const std::string& path, std::string_view problem) {
  Error error = Fail(Reason::kBadRequest, "{}{}{}", path, path.empty() ? "" : ": ", problem);
  error.details.causes.push_back({"FieldValueInvalid", std::string(problem), path});
  return error;
}

std::string Below(const std::string& path, std::string_view name) {
  return fmt::format("{}{}{}", path, path.empty() ? "" : ".", name);
}

Result<> CheckShape(const api::Json& value, const std::string& path, const std::vector<Field>& fields) {
  if (!value.is_object()) return Mistake(path, "must be a map");
  std::vector<std::string_view> names;
  for (const Field& field : fields) names.push_back(field.name);
  for (const auto& entry : value.get_object()) {
    const std::string_view name = entry.key();
    if (Contains(names, name)) continue;
    return Mistake(Below(path, name), fmt::format("no such field; there are {}", fmt::join(names, ", ")));
  }
  for (const Field& field : fields) {
    const api::Json* given = value.get_object().if_contains(field.name);
    if (!given && field.required) return Mistake(Below(path, field.name), "is required");
    const std::string_view wanted = given ? Unmet(*given, field.form) : "";
    if (!wanted.empty()) return Mistake(Below(path, field.name), fmt::format("must be {}", wanted));
  }
  return {};
}

bool HasVariable(std::string_view text) { return text.find("${") != std::string_view::npos; }

std::vector<Error> UnknownFields(const api::Type& type, const api::Json& value, const std::string& path) {
  api::Json keys = KeysOnly(value);
  for (const char* key : {"apiVersion", "kind"}) keys.get_object().erase(key);
  api::FieldWarnings warnings;
  std::ignore = api::FromJson(type, keys, &warnings);
  std::vector<Error> mistakes;
  for (const std::string& warning : warnings)
    mistakes.push_back(Mistake(Below(path, FieldOfWarning(warning)), "no such field"));
  return mistakes;
}

std::string FieldOfWarning(std::string_view warning) {
  const std::string_view quoted = Cut(warning, '"').second;
  return std::string(quoted.substr(0, quoted.rfind('"')));
}

Result<Target> ParseTarget(std::string_view text, const std::string& path) {
  Target target = SKIFF_TRY(ParseSource(text, path));
  if (target.resource->namespaced) return target;
  return Mistake(path, fmt::format("{} lie outside any namespace", target.resource->id.name));
}

Result<Target> ParseSource(std::string_view text, const std::string& path) {
  const auto [kind, name] = Cut(text, '/');
  for (const api::Resource& resource : api::BuiltinResources()) {
    if (resource.id.name != kind && resource.singular != kind && !Contains(resource.short_names, kind)) continue;
    return Target{&resource, std::string(name)};
  }
  return Mistake(path, fmt::format("\"{}\" is no built-in resource", kind));
}

}  // namespace skiff::lessons
