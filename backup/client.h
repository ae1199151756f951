#pragma once

#include <string>

#include "base/result.h"

// The commands `skiff backup` and `skiff restore`. Each returns the line to print. An empty `kubeconfig` means the
// usual one.
namespace skiff {

// The file is replaced only by a backup that is whole. It holds Secrets, so only its owner can read it.
Result<std::string> BackUpCluster(const std::string& kubeconfig, const std::string& file);

// Makes the cluster hold the backup's objects and no others. A file with any fault changes nothing.
Result<std::string> RestoreCluster(const std::string& kubeconfig, const std::string& file);

}  // namespace skiff
