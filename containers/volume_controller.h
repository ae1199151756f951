#pragma once

#include "containers/pod/state.h"
#include "controllers/runner/controller.h"

namespace skiff::containers {

// Removes the data of a PersistentVolume whose reclaim policy is Delete. As with any provisioner, a finalizer keeps
// the object until that is done, so nothing is left behind if skiff stops in between.
class VolumeController final : public controllers::Controller {
 public:
  VolumeController(controllers::Context context, const NodeState& node);

  void Notice(const controllers::Delta& delta) override;
  controllers::Plan Reconcile(const controllers::Key& key, Time now) override;

 private:
  const controllers::Context context_;
  const NodeState& node_;
};

}  // namespace skiff::containers
