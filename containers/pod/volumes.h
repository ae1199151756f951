#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "containers/pod/references.h"

namespace skiff::containers {

struct BindMount {
  std::filesystem::path source;
  std::string target;
  bool read_only = false;
};

// Makes the pod's volumes in its folder, or brings those that show objects up to date.
Result<> PrepareVolumes(const core::v1::Pod& pod, const std::filesystem::path& pod_folder, const DataReader& reader);

// Where a container's volumeMounts are on the host. Makes a subPath that is missing.
Result<std::vector<BindMount>> ResolveMounts(const core::v1::Pod& pod, const core::v1::Container& container,
                                             const std::filesystem::path& pod_folder, const KeyValues& variables);

// Changes a file in place, so that containers which have it mounted see the change.
Result<> OverwriteFile(const std::filesystem::path& path, std::string_view content, unsigned mode);

}  // namespace skiff::containers
