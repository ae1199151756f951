#pragma once

#include <string>
#include <unordered_map>

#include "apiserver/custom/content.h"
#include "apiserver/custom/schema.h"

namespace skiff::apiserver {

// A value in a custom object, with what describes it and what it was before this write.
struct SchemaValue {
  const StructuralSchema& structure;
  const api::Json& value;
  const api::Json* old;  // Null if it is new, or cannot be paired with an old value.
  const FieldPath& at;

  bool Unchanged() const { return old != nullptr && api::JsonEqual(value, *old); }
};

// How a path names the entry of a map: Kubernetes has "a.key" for a schema's complaint, and "a[key]" for a rule's.
enum class MapKeys { kDotted, kBracketed };

// Calls visit(SchemaValue) for each member or item that the structure describes. Members are paired with old ones by
// name, and items only in a list of type map, by their keys.
template <typename Visit>
void ForEachDescribedChild(const SchemaValue& parent, MapKeys keys, Visit visit) {
  const StructuralSchema& structure = parent.structure;
  if (parent.value.is_object()) {
    const api::JsonObject* old = parent.old != nullptr ? parent.old->if_object() : nullptr;
    for (const auto& member : parent.value.get_object()) {
      const StructuralSchema* child = structure.Member(member.key());
      if (child == nullptr) continue;
      const bool bracketed = keys == MapKeys::kBracketed && child == structure.additional.get();
      visit(SchemaValue{*child, member.value(), old != nullptr ? old->if_contains(member.key()) : nullptr,
                        bracketed ? parent.at.Key(member.key()) : parent.at(member.key())});
    }
  }
  if (!parent.value.is_array() || !structure.items) return;
  std::unordered_map<std::string, const api::Json*> olds;
  if (structure.list_type == StructuralSchema::ListType::kMap && parent.old != nullptr && parent.old->is_array()) {
    for (const api::Json& item : parent.old->get_array()) olds.emplace(structure.IdentityOf(item), &item);
  }
  ForEachJsonItem(parent.value.get_array(), parent.at, [&](const api::Json& item, const FieldPath& path) {
    const auto old = olds.empty() ? olds.end() : olds.find(structure.IdentityOf(item));
    visit(SchemaValue{*structure.items, item, old != olds.end() ? old->second : nullptr, path});
  });
}

// Kubernetes' name for the field of a mistake that has none.
inline std::string FieldOrNil(std::string field) { return field.empty() ? "<nil>" : field; }

}  // namespace skiff::apiserver
