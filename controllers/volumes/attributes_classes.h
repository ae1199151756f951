#pragma once

#include <set>

#include "controllers/runner/controller.h"
#include "proto/storage/v1/volume_attributes_class.pb.h"

namespace skiff::controllers::volumes {

// Queues the VolumeAttributesClasses that a change may concern.
class AttributesClasses {
 public:
  void Notice(const Delta& delta, WorkQueue& queue);

 private:
  std::set<Key> deleted_;
};

// Keeps a deleted class while a claim or a volume names it.
Plan PlanAttributesClass(const Object& object, const Cache& cache);

}  // namespace skiff::controllers::volumes
