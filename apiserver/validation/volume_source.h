#pragma once

#include "apiserver/validation/validation.h"
#include "proto/core/v1/persistent_volume.pb.h"
#include "proto/core/v1/volume.pb.h"

// That a volume has one type, and what that type demands.
namespace skiff::apiserver {

void ValidateVolumeSource(const core::v1::VolumeSource& source, const FieldPath& at);
void ValidateVolumeSource(const core::v1::PersistentVolumeSource& source, const FieldPath& at);

// Labels and annotations, and nothing else.
void ValidateClaimTemplateMetadata(const meta::v1::ObjectMeta& metadata, const FieldPath& at);
void ValidateCsiDriverName(std::string_view name, const FieldPath& at);

}  // namespace skiff::apiserver
