#include "apiserver/custom/pruning.h"

#include <utility>

#include "api/codec.h"
#include "apiserver/custom/content.h"

namespace skiff::apiserver {
namespace {

class Pruner {
 public:
  enum class InvalidNulls { kDropped, kKept };

  Pruner(api::FieldWarnings& warnings, InvalidNulls nulls) : warnings_(warnings), nulls_(nulls) {}

  bool changed() const { return changed_; }

  // A list that preserves unknown fields does so for its items.
  void Prune(const StructuralSchema& node, api::Json& value, const FieldPath& at, bool inherits_preserving = false) {
    static const StructuralSchema kUndescribed;
    const bool preserving = node.preserves_unknown || inherits_preserving;
    if (value.is_object()) PruneMembers(node, value.get_object(), at, preserving);
    if (!value.is_array() || (preserving && !node.items)) return;
    ForEachJsonItem(value.get_array(), at, [&](api::Json& item, const FieldPath& path) {
      Prune(node.items ? *node.items : kUndescribed, item, path, preserving);
    });
  }

 private:
  bool DropsNull(const StructuralSchema& node) const {
    if (node.nullable || node.fallback) return false;
    return nulls_ == InvalidNulls::kDropped || node.type == StructuralSchema::Type::kAny;
  }

  void PruneMembers(const StructuralSchema& node, api::JsonObject& object, const FieldPath& at, bool preserving) {
    std::vector<std::string> dropped;
    for (auto& member : object) {
      const StructuralSchema* described = node.Member(member.key());
      if (node.resource && IsResourceHeader(member.key())) {
        if (member.key() == "metadata") PruneMetadata(member.value(), at);
      } else if (described == nullptr) {
        if (preserving) continue;
        warnings_.push_back("unknown field " + Quoted(at(member.key()).Text()));
        dropped.emplace_back(member.key());
      } else if (member.value().is_null() && DropsNull(*described)) {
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
    api::FieldWarnings unknown;
    const Result<std::string> bytes = api::FromJson(type, api::JsonObject{{"metadata", metadata}}, &unknown);
    if (!bytes.ok()) return;
    for (std::string& warning : unknown)
      warnings_.push_back(warning.insert(warning.find('"') + 1, resource.Text() + '.'));
    const api::Json whole = api::ToJson(type, *bytes);
    changed_ |= JsonAt(whole, "metadata") != metadata;
    metadata = JsonAt(whole, "metadata");
  }

  api::FieldWarnings& warnings_;
  const InvalidNulls nulls_;
  bool changed_ = false;
};

bool RunPruner(Pruner pruner, const StructuralSchema& structure, api::Json& value) {
  std::vector<Cause> none;
  pruner.Prune(structure, value, FieldPath(none));
  return pruner.changed();
}

}  // namespace

bool PruneToStructure(const StructuralSchema& structure, api::Json& value, api::FieldWarnings& warnings) {
  return RunPruner({warnings, Pruner::InvalidNulls::kDropped}, structure, value);
}

bool PruneUnknownFields(const StructuralSchema& structure, api::Json& value, api::FieldWarnings& warnings) {
  return RunPruner({warnings, Pruner::InvalidNulls::kKept}, structure, value);
}

}  // namespace skiff::apiserver
