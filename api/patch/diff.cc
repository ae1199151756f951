#include "api/patch/diff.h"

#include <optional>

namespace skiff::api {
namespace {

// The elements by the value of this key; nothing unless each has one of its own.
std::optional<JsonObject> ElementsByKey(const JsonArray& list, std::string_view key) {
  JsonObject indexes;
  for (const Json& element : list) {
    const std::string_view name = TextAt(element, key);
    if (name.empty() || !indexes.emplace(name, indexes.size()).second) return std::nullopt;
  }
  return indexes;
}

class FieldDiffer {
 public:
  std::vector<FieldDiff> Take() { return std::move(found_); }

  void Compare(const std::string& path, const Json* before, const Json* after) {
    if (before != nullptr && after != nullptr) {
      if (JsonEqual(*before, *after)) return;
      if (before->is_object() && after->is_object()) return Members(path, before->get_object(), after->get_object());
      if (before->is_array() && after->is_array() && Elements(path, before->get_array(), after->get_array())) return;
    }
    found_.push_back({path, before != nullptr ? JsonText(*before) : "", after != nullptr ? JsonText(*after) : ""});
  }

 private:
  template <typename Visit>
  static void ForEachKey(const JsonObject& before, const JsonObject& after, Visit visit) {
    for (const auto& member : after) visit(member.key(), before.if_contains(member.key()), &member.value());
    for (const auto& member : before) {
      if (!after.contains(member.key())) visit(member.key(), &member.value(), nullptr);
    }
  }

  void Members(const std::string& path, const JsonObject& before, const JsonObject& after) {
    ForEachKey(before, after, [&](std::string_view key, const Json* old_value, const Json* new_value) {
      Compare(path.empty() ? std::string(key) : fmt::format("{}.{}", path, key), old_value, new_value);
    });
  }

  // False if the lists are best shown whole.
  bool Elements(const std::string& path, const JsonArray& before, const JsonArray& after) {
    const size_t found_before = found_.size();
    for (const std::string_view key : {"name", "type"}) {
      const std::optional<JsonObject> old_places = ElementsByKey(before, key);
      const std::optional<JsonObject> new_places = ElementsByKey(after, key);
      if (!old_places || !new_places) continue;
      ForEachKey(*old_places, *new_places, [&](std::string_view name, const Json* old_place, const Json* new_place) {
        Compare(fmt::format("{}[{}]", path, name), old_place != nullptr ? &before[old_place->get_uint64()] : nullptr,
                new_place != nullptr ? &after[new_place->get_uint64()] : nullptr);
      });
      return found_.size() > found_before;  // Else only their order differs.
    }
    if (before.size() != after.size() || !after[0].is_object()) return false;
    for (size_t index = 0; index < after.size(); ++index) {
      Compare(fmt::format("{}[{}]", path, index), &before[index], &after[index]);
    }
    return true;
  }

  std::vector<FieldDiff> found_;
};

}  // namespace

std::vector<FieldDiff> DiffFields(const Json& before, const Json& after) {
  FieldDiffer differ;
  differ.Compare("", &before, &after);
  return differ.Take();
}

}  // namespace skiff::api
