#pragma once

#include <string>
#include <utility>

#include "controllers/runner/plan.h"
#include "proto/core/v1/persistent_volume.pb.h"

namespace skiff::controllers::volumes {

inline Action SetVolumePhase(core::v1::PersistentVolume volume, const std::string& phase, std::string why, Time now) {
  core::v1::PersistentVolumeStatus& status = *volume.mutable_status();
  status.set_phase(phase);
  status.set_message(phase == "Failed" ? why : "");
  *status.mutable_last_phase_transition_time() = api::Timestamp(now);
  return UpdateStatus(volume, std::move(why));
}

}  // namespace skiff::controllers::volumes
