#include "lessons/query.h"

#include <algorithm>
#include <optional>

#include "api/codec.h"
#include "base/text.h"
#include "lessons/shape.h"
#include "lessons/workbench.h"

namespace skiff::lessons {
namespace {

constexpr std::string_view kWritesSource = "writes";
constexpr std::string_view kControllersSource = "controllers";
constexpr std::string_view kFilesSource = "files";
constexpr std::string_view kReportSource = "report";

// Nothing if the pattern is no comparison.
std::optional<bool> FitsComparison(const api::Json* value, std::string_view pattern) {
  const auto [relation, rest] = Cut(pattern, ' ');
  const std::optional<int64_t> bound = ParseInteger(rest);
  if (!bound || (relation != "<" && relation != "<=" && relation != ">" && relation != ">=")) return std::nullopt;
  if (value && !value->is_int64()) return false;
  const int64_t number = value ? value->get_int64() : 0;
  if (number == *bound) return relation.ends_with('=');
  return (number < *bound) == relation.starts_with('<');
}

template <typename Message>
api::JsonArray ListIn(const Message& message, std::string_view field) {
  return api::ArrayAt(api::ToJson(api::TypeOf<Message>(), api::Encode(message)), field);
}

Result<api::JsonArray> ReadSource(const Scope& scope, std::string_view in) {
  if (in == kControllersSource) return ListIn(SKIFF_TRY(scope.controls.State()), "controllers");
  if (in == kFilesSource) return scope.workbench ? scope.workbench->Files() : api::JsonArray();
  if (in == kReportSource) {
    const api::Json report = scope.workbench ? scope.workbench->Report() : nullptr;
    return api::JsonArray(report.is_null() ? 0 : 1, report);
  }
  if (in == kWritesSource) {
    v1::HistoryRequest request;
    request.set_namespace_(scope.namespace_name);
    request.set_since(std::to_string(scope.since));
    request.set_objects(true);
    return ListIn(SKIFF_TRY(scope.controls.History(request)), "items");
  }
  const Target target = SKIFF_TRY(ParseSource(in));
  client::Request request{client::Verb::kList, target.resource->id,
                          target.resource->namespaced ? scope.namespace_name : ""};
  if (!target.name.empty()) request.list.field_selector = "metadata.name=" + target.name;
  const client::Response listed = SKIFF_TRY(scope.client.Do(std::move(request)));
  api::JsonArray objects;
  for (const Bytes& item : listed.items) objects.push_back(api::ToJson(target.resource->type, *item));
  return objects;
}

}  // namespace

bool Fits(const api::Json* value, const api::Json& pattern) {
  if (const api::JsonObject* fields = pattern.if_object()) {
    if (value && !value->is_object()) return false;
    return std::all_of(fields->begin(), fields->end(), [&](const auto& field) {
      return Fits(value ? value->get_object().if_contains(field.key()) : nullptr, field.value());
    });
  }
  if (const api::JsonArray* wanted = pattern.if_array()) {
    if (!value || !value->is_array()) return false;
    const api::JsonArray& items = value->get_array();
    return std::all_of(wanted->begin(), wanted->end(), [&](const api::Json& each) {
      return std::any_of(items.begin(), items.end(), [&](const api::Json& item) { return Fits(&item, each); });
    });
  }
  if (pattern.is_string()) {
    const std::string_view text = pattern.get_string();
    if (const std::optional<bool> compared = FitsComparison(value, text)) return *compared;
    if (text.starts_with('~')) {
      return value && value->is_string() && value->get_string().find(text.substr(1)) != std::string_view::npos;
    }
  }
  return value ? *value == pattern : pattern.is_null() || pattern == api::Json(0) || pattern == api::Json(false);
}

Result<> CheckSource(std::string_view in, const std::string& path) {
  constexpr std::string_view kSpecial[] = {kWritesSource, kControllersSource, kFilesSource, kReportSource};
  if (!Contains(kSpecial, in)) SKIFF_TRY(ParseSource(in, path));
  return {};
}

std::vector<Error> UnknownFieldsOfQuery(const api::Json& query, const std::string& path) {
  const std::string_view in = api::TextAt(query, "in");
  const api::Json* pattern = api::Find(query, "match");
  api::Type type;
  if (in == kWritesSource) type.prototype = &v1::HistoryItem::default_instance();
  if (in == kControllersSource) type.prototype = &v1::ControllerState::default_instance();
  if (const Result<Target> target = ParseSource(in); target.ok()) type = target->resource->type;
  return pattern && type.prototype ? UnknownFields(type, *pattern, Below(path, "match")) : std::vector<Error>();
}

Result<api::JsonArray> Select(const Scope& scope, const api::Json& query) {
  api::JsonArray candidates = SKIFF_TRY(ReadSource(scope, api::TextAt(query, "in")));
  const api::Json* pattern = api::Find(query, "match");
  api::JsonArray selected;
  for (api::Json& candidate : candidates) {
    if (!pattern || Fits(&candidate, *pattern)) selected.push_back(std::move(candidate));
  }
  return selected;
}

Result<bool> IsMet(const Scope& scope, const api::Json& goal) {
  const api::JsonArray selected = SKIFF_TRY(Select(scope, goal));
  const api::Json found = static_cast<int64_t>(selected.size());
  const api::Json* count = api::Find(goal, "count");
  return count ? Fits(&found, *count) : !selected.empty();
}

}  // namespace skiff::lessons
