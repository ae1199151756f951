#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "containers/pod/projection.h"
#include "containers/pod/references.h"

namespace skiff::containers {

struct BindMount {
  std::filesystem::path source;
  std::string target;
  bool read_only = false;
};

// Whether a path is relative, and has no "..".
bool StaysInside(std::string_view relative);

// Where a volume is on the host. For a claim, that is a link.
std::filesystem::path VolumePath(const core::v1::Volume& volume, const std::filesystem::path& pod_folder);
// The error, in the kubelet's words.
Error SetUpFailure(const core::v1::Volume& volume, const Error& cause);

// Makes the path, or checks it, as its type says.
Result<> PrepareHostPath(const core::v1::HostPathVolumeSource& source);

// Makes the pod's volumes in its folder, or brings those that show objects up to date.
Result<> PrepareVolumes(const core::v1::Pod& pod, const std::filesystem::path& pod_folder, const DataReader& reader);
Result<> PrepareVolumes(const core::v1::Pod& pod, const std::filesystem::path& pod_folder, const DataReader& reader,
                        const TokenSource& tokens);

// Where a container's volumeMounts are on the host. Makes a subPath that is missing.
Result<std::vector<BindMount>> ResolveMounts(const core::v1::Pod& pod, const core::v1::Container& container,
                                             const std::filesystem::path& pod_folder, const KeyValues& variables);

// An engine cannot make a mount point inside a read-only mount. This makes those that lie in the pod's own folder.
Result<> MakeNestedMountPoints(const std::vector<BindMount>& mounts, const std::filesystem::path& pod_folder);

// Changes a file in place, so that containers which have it mounted see the change.
Result<> OverwriteFile(const std::filesystem::path& path, std::string_view content, unsigned mode);

}  // namespace skiff::containers
