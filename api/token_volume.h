#pragma once

#include <string_view>

#include "proto/core/v1/volume.pb.h"

// The projected volume in which admission gives a pod its token, the cluster's authority and its namespace.
namespace skiff::api {

inline constexpr std::string_view kTokenVolumePrefix = "kube-api-access-";

inline bool IsTokenVolume(const core::v1::Volume& volume) { return volume.name().starts_with(kTokenVolumePrefix); }

}  // namespace skiff::api
