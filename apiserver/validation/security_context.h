#pragma once

#include "apiserver/validation/validation.h"
#include "proto/core/v1/pod.pb.h"

namespace skiff::apiserver {

// The security contexts of a pod and of its containers, and that they go with its host namespaces and its OS.
void ValidateSecurityContexts(const core::v1::PodSpec& spec, const FieldPath& at);
// The annotations that came before the fields for seccomp and AppArmor. `at` is the path of the annotations.
void ValidateProfileAnnotations(const api::StringMap& annotations, const core::v1::PodSpec& spec, const FieldPath& at);

}  // namespace skiff::apiserver
