#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include "containers/pod/references.h"

// The volumes that show objects: configMap, secret, downwardAPI and projected.
namespace skiff::containers {

using TokenSource = std::function<Result<std::string>(const core::v1::ServiceAccountTokenProjection& wanted)>;

bool ShowsObjects(const core::v1::VolumeSource& source);

// Brings the volume's files in this folder up to date. Without a source of tokens, theirs are left out.
Result<> ProjectVolume(const core::v1::Pod& pod, const core::v1::Volume& volume, const std::filesystem::path& folder,
                       const DataReader& reader, const TokenSource& tokens);

// Makes an empty file for another to be mounted on, which ProjectVolume leaves in place.
Result<> MakeFileMountPoint(const std::filesystem::path& path);

}  // namespace skiff::containers
