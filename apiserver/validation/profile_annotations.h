#pragma once

#include "apiserver/validation/validation.h"
#include "proto/core/v1/pod.pb.h"

// The annotations that named seccomp and AppArmor profiles before there were fields for them.
namespace skiff::apiserver {

// That each annotation says what its field does. `at` is the path of the spec.
void ValidateSeccompAgreement(const api::StringMap& annotations, const core::v1::PodSpec& spec, const FieldPath& at);
void ValidateAppArmorAgreement(const api::StringMap& annotations, const core::v1::PodSpec& spec, const FieldPath& at);

// Gives a new pod's containers the profiles that its annotations name, unless they have them from the pod.
void CopyAppArmorAnnotationsToFields(core::v1::Pod& pod);

bool IsAppArmorAnnotation(std::string_view key);

}  // namespace skiff::apiserver
