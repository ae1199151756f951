#pragma once

#include "apiserver/validation/pod_spec.h"
#include "proto/core/v1/persistent_volume.pb.h"

// The defaults of a pod's spec, and the parts of them that other kinds borrow.
namespace skiff::apiserver {

void DefaultResourceList(ResourceList& resources);
void DefaultClaimSpec(core::v1::PersistentVolumeClaimSpec& spec);
void DefaultPodSpec(core::v1::PodSpec& spec);
void DefaultPersistentVolumeSource(core::v1::PersistentVolumeSource& source);

}  // namespace skiff::apiserver
