#include "controllers/volumes/attributes_classes.h"

#include <algorithm>

#include "controllers/volumes/protection.h"
#include "proto/core/v1/persistent_volume.pb.h"

namespace skiff::controllers::volumes {
namespace {

bool IsAttributesClassInUse(std::string_view name, const Cache& cache) {
  const auto volume_names_it = [&](const Object* volume) {
    return volume->Decode<core::v1::PersistentVolume>().spec().volume_attributes_class_name() == name;
  };
  const auto claim_names_it = [&](const Object* object) {
    const auto claim = object->Decode<core::v1::PersistentVolumeClaim>();
    return claim.spec().volume_attributes_class_name() == name ||
           claim.status().current_volume_attributes_class_name() == name ||
           claim.status().modify_volume_status().target_volume_attributes_class_name() == name;
  };
  return std::ranges::any_of(cache.List<core::v1::PersistentVolume>(), volume_names_it) ||
         std::ranges::any_of(cache.List<core::v1::PersistentVolumeClaim>(), claim_names_it);
}

}  // namespace

void AttributesClasses::Notice(const Delta& delta, WorkQueue& queue) {
  const Object& object = delta.object();
  if (object.Is<storage::v1::VolumeAttributesClass>()) {
    deleted_.erase(object.key());
    if (delta.after != nullptr && object.terminating) deleted_.insert(object.key());
    queue.Add(object.key());
  } else if (object.Is<core::v1::PersistentVolume>() || object.Is<core::v1::PersistentVolumeClaim>()) {
    for (const Key& key : deleted_) queue.Add(key);
  }
}

Plan PlanAttributesClass(const Object& object, const Cache& cache) {
  const bool in_use = object.terminating && IsAttributesClassInUse(object.name, cache);
  std::optional<Action> action = KeepProtection(object.Decode<storage::v1::VolumeAttributesClass>(),
                                                "kubernetes.io/vac-protection", in_use, "claim or volume");
  return action ? PlanOf(*std::move(action)) : Plan();
}

}  // namespace skiff::controllers::volumes
