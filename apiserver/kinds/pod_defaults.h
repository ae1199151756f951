#pragma once

#include "apiserver/validation/pod_spec.h"

// The defaults of a pod's spec, and the parts of them that other kinds borrow.
namespace skiff::apiserver {

void DefaultResourceList(ResourceList& resources);
void DefaultClaimSpec(core::v1::PersistentVolumeClaimSpec& spec);
void DefaultPodSpec(core::v1::PodSpec& spec);

}  // namespace skiff::apiserver
