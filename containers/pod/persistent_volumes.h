#pragma once

#include <filesystem>

#include "containers/engine/runtime.h"
#include "proto/core/v1/persistent_volume.pb.h"

// Where this node has the data of PersistentVolumes.
namespace skiff::containers {

// The host paths that skiff's provisioner gives, /volumes/pvc-UID, stand for folders in the data folder.
bool IsInDataFolder(const core::v1::PersistentVolume& volume);

// Empty unless it is a hostPath or local volume.
std::filesystem::path DataPathOf(const Runtime& runtime, const core::v1::PersistentVolume& volume);

}  // namespace skiff::containers
