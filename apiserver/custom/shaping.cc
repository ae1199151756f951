#include "apiserver/custom/shaping.h"

#include <utility>

#include "api/codec.h"
#include "apiserver/custom/content.h"

namespace skiff::apiserver {
namespace {

class Pruner {
 public:
  explicit Pruner(api::Lapses& lapses) : lapses_(lapses) {}

  bool changed() const { return changed_; }

  // A list that preserves unknown fields does so for its items.
  void Prune(const Structure& node, api::Json& value, const FieldPath& at, bool inherits_preserving = false) {
    static const Structure kUndescribed;
    const bool preserving = node.preserves_unknown || inherits_preserving;
    if (value.is_object()) PruneMembers(node, value.get_object(), at, preserving);
    if (!value.is_array() || (preserving && !node.items)) return;
    ForEachJsonItem(value.get_array(), at, [&](api::Json& item, const FieldPath& path) {
      Prune(node.items ? *node.items : kUndescribed, item, path, preserving);
    });
  }

 private:
  void PruneMembers(const Structure& node, api::JsonObject& object, const FieldPath& at, bool preserving) {
    std::vector<std::string> dropped;
    for (auto& member : object) {
      const Structure* described = node.Member(member.key());
      if (node.resource && IsResourceHeader(member.key())) {
        if (member.key() == "metadata") PruneMetadata(member.value(), at);
      } else if (described == nullptr) {
        if (preserving) continue;
        lapses_.push_back("unknown field " + Quoted(at(member.key()).Text()));
        dropped.emplace_back(member.key());
      } else if (member.value().is_null() && !described->nullable && !described->fallback) {
        dropped.emplace_back(member.key());
      } else {
        Prune(*described, member.value(), at(member.key()));
      }
    }
    for (const std::string& key : dropped) object.erase(key);
    changed_ |= !dropped.empty();
  }

  // An embedded resource's. Metadata that cannot be read is left for validation to refuse.
  void PruneMetadata(api::Json& metadata, const FieldPath& resource) {
    const api::Type& type = api::TypeOf<meta::v1::PartialObjectMetadata>();
    api::Lapses unknown;
    const Result<std::string> bytes = api::FromJson(type, api::JsonObject{{"metadata", metadata}}, &unknown);
    if (!bytes.ok()) return;
    for (std::string& lapse : unknown) lapses_.push_back(lapse.insert(lapse.find('"') + 1, resource.Text() + '.'));
    const api::Json whole = api::ToJson(type, *bytes);
    changed_ |= JsonAt(whole, "metadata") != metadata;
    metadata = JsonAt(whole, "metadata");
  }

  api::Lapses& lapses_;
  bool changed_ = false;
};

bool FillSlot(const Structure& structure, api::Json& value) {
  const bool unset = value.is_null() && !structure.nullable && structure.fallback;
  if (unset) value = *structure.fallback;
  return FillDefaults(structure, value) || unset;
}

}  // namespace

bool PruneToStructure(const Structure& structure, api::Json& value, api::Lapses& lapses) {
  std::vector<Cause> none;
  Pruner pruner(lapses);
  pruner.Prune(structure, value, FieldPath(none));
  return pruner.changed();
}

bool FillDefaults(const Structure& structure, api::Json& value) {
  if (!structure.has_defaults) return false;
  bool changed = false;
  if (value.is_array() && structure.items) {
    for (api::Json& item : value.get_array()) changed |= FillSlot(*structure.items, item);
  }
  if (!value.is_object()) return changed;
  for (const auto& [name, property] : structure.properties) {
    if (property->fallback) changed |= value.get_object().emplace(name, *property->fallback).second;
  }
  for (auto& member : value.get_object()) {
    if (const Structure* described = structure.Member(member.key())) changed |= FillSlot(*described, member.value());
  }
  return changed;
}

}  // namespace skiff::apiserver
