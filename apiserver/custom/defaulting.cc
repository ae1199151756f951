#include "apiserver/custom/defaulting.h"

namespace skiff::apiserver {
namespace {

// Defaults within defaults multiply, so this stops once the object is too large to be stored anyway.
class Defaulter {
 public:
  bool changed() const { return added_ > 0; }

  void Fill(const StructuralSchema& structure, api::Json& value) {
    if (!structure.has_defaults) return;
    if (value.is_array() && structure.items) {
      for (api::Json& item : value.get_array()) FillSlot(*structure.items, item);
    }
    if (!value.is_object()) return;
    api::JsonObject& object = value.get_object();
    for (const auto& [name, property] : structure.properties) {
      if (property->fallback && !object.contains(name) && Afford(*property)) object.emplace(name, *property->fallback);
    }
    for (auto& member : object) {
      if (const StructuralSchema* described = structure.Member(member.key())) FillSlot(*described, member.value());
    }
  }

 private:
  static constexpr size_t kMaxBytes = 3 << 20;

  bool Afford(const StructuralSchema& structure) {
    if (added_ > kMaxBytes) return false;
    added_ += structure.fallback_bytes;
    return true;
  }

  void FillSlot(const StructuralSchema& structure, api::Json& value) {
    if (value.is_null() && !structure.nullable && structure.fallback && Afford(structure)) value = *structure.fallback;
    Fill(structure, value);
  }

  size_t added_ = 0;
};

}  // namespace

bool FillDefaults(const StructuralSchema& structure, api::Json& value) {
  Defaulter defaulter;
  defaulter.Fill(structure, value);
  return defaulter.changed();
}

}  // namespace skiff::apiserver
