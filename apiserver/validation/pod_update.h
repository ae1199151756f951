#pragma once

#include "apiserver/validation/validation.h"
#include "proto/core/v1/pod.pb.h"

namespace skiff::apiserver {

// The annotations that a pod keeps as it was created. `at` is their path.
void ValidateFixedPodAnnotations(const api::StringMap& annotations, const api::StringMap& old, const FieldPath& at);

// That a pod with scheduling gates only narrows its choice of nodes.
void ValidateNarrowedPlacement(const core::v1::PodSpec& spec, const core::v1::PodSpec& old, const FieldPath& at);

}  // namespace skiff::apiserver
