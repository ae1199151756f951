#pragma once

#include "apiserver/validation/validation.h"
#include "proto/core/v1/pod.pb.h"

namespace skiff::apiserver {

// `at` is the path of the status.
void ValidatePodStatusUpdate(const core::v1::Pod& pod, const core::v1::Pod& old, const FieldPath& at);

}  // namespace skiff::apiserver
