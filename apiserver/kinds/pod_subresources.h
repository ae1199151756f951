#pragma once

#include <string_view>

#include "apiserver/validation/validation.h"
#include "proto/core/v1/pod.pb.h"

// The writes that change what an ordinary update of a pod may not: its ephemeral containers, and its size.
namespace skiff::apiserver {

inline constexpr std::string_view kEphemeralContainersSubresource = "ephemeralcontainers";
inline constexpr std::string_view kResizeSubresource = "resize";

// These take back what the subresource does not write. They refuse a pod that it does not apply to.
Result<> PrepareEphemeralContainersUpdate(core::v1::Pod& pod, const core::v1::Pod& old);
Result<> PrepareResize(core::v1::Pod& pod, const core::v1::Pod& old);

// `at` is the path of the spec.
void ValidateEphemeralContainersUpdate(const core::v1::PodSpec& spec, const core::v1::PodSpec& old,
                                       const FieldPath& at);
void ValidateResize(const core::v1::PodSpec& spec, const core::v1::Pod& old, const FieldPath& at);

}  // namespace skiff::apiserver
