#pragma once

#include "apiserver/validation/validation.h"
#include "proto/core/v1/claim.pb.h"
#include "proto/core/v1/persistent_volume.pb.h"

namespace skiff::apiserver {

void ValidatePersistentVolumeSpec(const core::v1::PersistentVolumeSpec& spec, const FieldPath& at);
// The one in a VolumeAttachment, which stands for a pod's own volume.
void ValidateInlineVolumeSpec(const core::v1::PersistentVolumeSpec& spec, const FieldPath& at);

void ValidateClaimUpdate(const core::v1::PersistentVolumeClaim& claim, const core::v1::PersistentVolumeClaim& old,
                         const FieldPath& root);
void ValidateClaimStatus(const core::v1::PersistentVolumeClaimStatus& status, const FieldPath& at);

}  // namespace skiff::apiserver
