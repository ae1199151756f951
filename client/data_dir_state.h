#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>

// What anyone can tell of a cluster from its data folder.
namespace skiff::client {

inline constexpr char kKubeconfigFileName[] = "kubeconfig";
// The cluster's process has an exclusive flock on it.
inline constexpr char kLockFileName[] = "lock";

std::string LockFileText(pid_t holder);
// The id in the lock file, which may be another process's by now. Nothing for a folder that is not skiff's.
std::optional<pid_t> LastHolderOf(const std::filesystem::path& folder);

inline bool IsDataDir(const std::filesystem::path& folder) { return LastHolderOf(folder).has_value(); }
bool IsDataDirHeld(const std::filesystem::path& folder);

// The data folder whose own kubeconfig has this path, whether or not that file is there.
std::optional<std::filesystem::path> DataDirOfKubeconfig(const std::filesystem::path& kubeconfig);

}  // namespace skiff::client
