#pragma once

#include <span>
#include <string>
#include <string_view>

#include "base/bytes.h"

namespace skiff::api {

// The provisioner that skiff's `volumes` controller stands for.
inline constexpr std::string_view kVolumeProvisioner = "node.skiff/volumes";
inline constexpr char kDefaultStorageClassAnnotation[] = "storageclass.kubernetes.io/is-default-class";

// Of stored StorageClasses, the newest that is marked as the default. Empty if none is.
std::string DefaultStorageClassName(std::span<const Bytes> classes);

}  // namespace skiff::api
