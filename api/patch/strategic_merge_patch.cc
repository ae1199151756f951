#include <algorithm>
#include <set>
#include <unordered_map>

#include "api/patch/patch.h"
#include "api/schema.h"
#include "api/text/field_path.h"

namespace skiff::api {
namespace {

constexpr std::string_view kPatchDirective = "$patch";
constexpr std::string_view kRetainKeys = "$retainKeys";
constexpr std::string_view kSetElementOrder = "$setElementOrder/";
constexpr std::string_view kDeleteFromList = "$deleteFromPrimitiveList/";

bool IsPatchDirective(std::string_view key) {
  return key == kPatchDirective || key == kRetainKeys || key.starts_with(kSetElementOrder) ||
         key.starts_with(kDeleteFromList);
}

const Json* DirectiveOf(const Json& value) { return Find(value, kPatchDirective); }

// Part of a patch as a new value. Its directives have nothing to act on, so an object with $patch goes altogether.
Json WithoutDirectives(const Json& patch) {
  if (const JsonArray* array = patch.if_array()) {
    JsonArray plain;
    for (const Json& element : *array) {
      if (DirectiveOf(element) == nullptr) plain.push_back(WithoutDirectives(element));
    }
    return plain;
  }
  if (!patch.is_object()) return patch;
  JsonObject plain;
  for (const auto& [key, value] : patch.get_object()) {
    if (IsPatchDirective(key) || value.is_null() || DirectiveOf(value) != nullptr) continue;
    plain.emplace(key, WithoutDirectives(value));
  }
  return plain;
}

// What tells an element from the others in its list: its merge key's value, or itself.
std::string MergeIdentity(const Schema& list, const Json& element) {
  const Json* key = Find(element, list.merge_key);
  return key != nullptr ? SortedJsonText(*key) : "";
}

// Where each identity first occurs.
using MergePlaces = std::unordered_map<std::string, size_t>;

MergePlaces PlacesIn(const Schema& list, const JsonArray& elements) {
  MergePlaces places;
  for (size_t index = 0; index < elements.size(); ++index) {
    if (DirectiveOf(elements[index]) == nullptr) places.emplace(MergeIdentity(list, elements[index]), index);
  }
  return places;
}

// Elements that `order` names follow it. The others keep their order, and each goes before the first named one that
// it preceded in the original: [a, b, c] patched with [new, c] gives [new, a, b, c].
void ArrangeElements(const Schema& list, JsonArray& elements, const JsonArray& order, const MergePlaces& original) {
  struct Ranked {
    size_t rank;
    Json* element;
    size_t was_at;  // 0 for one that is new, which nothing preceded.
    auto operator<=>(const Ranked&) const = default;
  };
  const MergePlaces wanted = PlacesIn(list, order);
  std::vector<Ranked> named;
  std::vector<Ranked> others;
  for (Json& element : elements) {
    const std::string identity = MergeIdentity(list, element);
    const auto before = original.find(identity);
    const bool is_new = before == original.end();
    if (const auto place = wanted.find(identity); place != wanted.end()) {
      named.push_back({place->second, &element, is_new ? 0 : before->second});
    } else {
      others.push_back({is_new ? SIZE_MAX : before->second, &element, 0});
    }
  }
  std::ranges::sort(named);
  std::ranges::sort(others);
  JsonArray arranged(elements.storage());
  auto other = others.begin();
  for (const Ranked& next : named) {
    for (; other != others.end() && other->rank < next.was_at; ++other) {
      arranged.push_back(std::move(*other->element));
    }
    arranged.push_back(std::move(*next.element));
  }
  for (; other != others.end(); ++other) arranged.push_back(std::move(*other->element));
  elements = std::move(arranged);
}

template <typename Predicate>
void EraseElementsIf(JsonArray& elements, Predicate doomed) {
  elements.erase(std::remove_if(elements.begin(), elements.end(), doomed), elements.end());
}

Result<> StrategicObject(const Schema& schema, JsonObject& target, const JsonObject& patch, const FieldPath& path);

Result<> CheckMergeKey(const Schema& list, const Json& element, const FieldPath& path) {
  if (Find(element, list.merge_key) != nullptr) return {};
  return path.Refuse(fmt::format("an element does not contain declared merge key: {}", list.merge_key));
}

// Carries out the directives among a list's elements. True if they ask to replace the list.
Result<bool> RunListDirectives(const Schema& list, JsonArray& target, const JsonArray& patch, const FieldPath& path) {
  bool replace = false;
  std::set<std::string> deleted;
  for (const Json& element : patch) {
    const Json* directive = DirectiveOf(element);
    if (directive != nullptr && *directive == "replace") {
      replace = true;
      continue;
    }
    SKIFF_TRY(CheckMergeKey(list, element, path));
    if (directive == nullptr) continue;
    if (*directive != "delete") return path.Refuse("unknown patch type: " + JsonText(*directive));
    deleted.insert(MergeIdentity(list, element));
  }
  EraseElementsIf(target, [&](const Json& element) { return deleted.contains(MergeIdentity(list, element)); });
  return replace;
}

Result<> StrategicList(const Schema& list, JsonArray& target, const JsonArray& patch, const FieldPath& path) {
  if (SKIFF_TRY(RunListDirectives(list, target, patch, path))) {
    target = WithoutDirectives(patch).get_array();
    return {};
  }
  if (list.merge_key.empty()) {
    std::set<std::string> seen;
    EraseElementsIf(target, [&](const Json& element) { return !seen.insert(MergeIdentity(list, element)).second; });
  }
  const MergePlaces original = PlacesIn(list, target);
  MergePlaces places = original;
  for (const Json& element : patch) {
    if (DirectiveOf(element) != nullptr) continue;
    const auto [place, fresh] = places.emplace(MergeIdentity(list, element), target.size());
    if (fresh) {
      target.push_back(WithoutDirectives(element));
    } else if (Json& old = target[place->second]; old.is_object() && element.is_object()) {
      SKIFF_TRY(StrategicObject(*list.element, old.get_object(), element.get_object(), path.Index(place->second)));
    }
  }
  ArrangeElements(list, target, patch, original);
  return {};
}

const Schema& PatchSchemaOf(const Schema& object, std::string_view key) {
  if (const Schema::Member* member = object.Find(key)) return *member->schema;
  return object.element ? *object.element : *Schema::Any();
}

Result<> StrategicMember(const Schema& object, JsonObject& target, std::string_view key, const Json& patch,
                         const FieldPath& path) {
  const Schema& schema = PatchSchemaOf(object, key);
  const Schema::Member* member = object.Find(key);
  Json* old = member != nullptr && member->replaced_by_patch ? nullptr : target.if_contains(key);
  if (old != nullptr && old->is_object() && patch.is_object()) {
    return StrategicObject(schema, old->get_object(), patch.get_object(), path);
  }
  if (old != nullptr && old->is_array() && patch.is_array()) {
    if (schema.merged_by_patch) return StrategicList(schema, old->get_array(), patch.get_array(), path);
    *old = patch;  // As it is written: a directive in it is only an unknown field.
    return {};
  }
  if (patch.is_null() || DirectiveOf(patch) != nullptr) {
    target.erase(key);
  } else {
    target[key] = WithoutDirectives(patch);
  }
  return {};
}

Result<> RetainKeys(JsonObject& target, const JsonObject& patch, const Json& retained, const FieldPath& path) {
  std::set<std::string_view> keys;
  if (!retained.is_array()) return path.Refuse("$retainKeys must be a list");
  for (const Json& key : retained.get_array()) keys.insert(TextAt(key, ""));
  for (const auto& [key, value] : patch) {
    if (!value.is_null() && !IsPatchDirective(key) && !keys.contains(key)) {
      return path.Key(key).Refuse("set by the patch, but missing from its $retainKeys");
    }
  }
  for (auto member = target.begin(); member != target.end();) {
    member = keys.contains(member->key()) ? member + 1 : target.erase(member);
  }
  return {};
}

// The patch's own elements must occur in the order that it sets.
Result<> CheckElementOrder(const Schema& list, const JsonArray& order, const Json* patch, const FieldPath& path) {
  for (const Json& element : order) SKIFF_TRY(CheckMergeKey(list, element, path));
  if (order.empty() || patch == nullptr || !patch->is_array()) return {};
  const Json* next = order.begin();
  for (const Json& element : patch->get_array()) {
    if (DirectiveOf(element) != nullptr) continue;
    const std::string identity = MergeIdentity(list, element);
    next = std::find_if(next, order.end(), [&](const Json& each) { return MergeIdentity(list, each) == identity; });
    if (next == order.end()) return path.Refuse("the order in the patch doesn't match its $setElementOrder list");
    ++next;
  }
  return {};
}

JsonArray* ListNamed(JsonObject& object, std::string_view key) {
  Json* value = object.if_contains(key);
  return value != nullptr ? value->if_array() : nullptr;
}

Result<> PatchInOrder(const Schema& object, JsonObject& target, std::string_view key, const Json* patch,
                      const JsonArray& order, const FieldPath& path) {
  const Schema& list = PatchSchemaOf(object, key);
  SKIFF_TRY(CheckElementOrder(list, order, patch, path));
  const JsonArray* before = ListNamed(target, key);
  const MergePlaces original = before != nullptr ? PlacesIn(list, *before) : MergePlaces();
  if (patch != nullptr) SKIFF_TRY(StrategicMember(object, target, key, *patch, path));
  if (JsonArray* elements = ListNamed(target, key)) ArrangeElements(list, *elements, order, original);
  return {};
}

Result<> RunListDirective(const Schema& schema, JsonObject& target, const JsonObject& patch, std::string_view directive,
                          const FieldPath& path) {
  const JsonArray* listed = patch.at(directive).if_array();
  if (listed == nullptr) return path.Key(directive).Refuse("must be a list");
  const std::string_view key = directive.substr(directive.find('/') + 1);
  if (directive.starts_with(kSetElementOrder)) {
    return PatchInOrder(schema, target, key, patch.if_contains(key), *listed, path.Key(key));
  }
  if (JsonArray* elements = ListNamed(target, key)) {
    const MergePlaces doomed = PlacesIn(*Schema::Any(), *listed);
    EraseElementsIf(*elements, [&](const Json& element) { return doomed.contains(SortedJsonText(element)); });
  }
  return {};
}

Result<> StrategicObject(const Schema& schema, JsonObject& target, const JsonObject& patch, const FieldPath& path) {
  if (const Json* directive = patch.if_contains(kPatchDirective)) {
    if (*directive != "replace" && *directive != "delete") {
      return path.Refuse("unknown patch type: " + JsonText(*directive));
    }
    target = *directive == "replace" ? WithoutDirectives(patch).get_object() : JsonObject();
    return {};
  }
  if (const Json* retained = patch.if_contains(kRetainKeys)) SKIFF_TRY(RetainKeys(target, patch, *retained, path));
  for (const auto& member : patch) {
    const std::string_view key = member.key();
    if (key == kRetainKeys) continue;
    if (IsPatchDirective(key)) {
      SKIFF_TRY(RunListDirective(schema, target, patch, key, path));
    } else if (!member.value().is_array() || !patch.contains(std::string(kSetElementOrder) += key)) {
      SKIFF_TRY(StrategicMember(schema, target, key, member.value(), path.Key(key)));
    }
  }
  return {};
}

}  // namespace

Result<Json> ApplyStrategicPatch(const Type& type, Json document, const Json& patch) {
  if (!patch.is_object()) return Fail(Reason::kBadRequest, "a strategic merge patch must be an object");
  if (!document.is_object()) document.emplace_object();
  SKIFF_TRY(StrategicObject(SchemaOf(*type.prototype), document.get_object(), patch.get_object(), FieldPath()));
  return document;
}

}  // namespace skiff::api
