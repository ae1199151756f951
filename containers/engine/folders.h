#pragma once

#include <cstdint>
#include <filesystem>

#include "containers/engine/runtime.h"

// Changes to folders that containers have written in. What they leave belongs to their own users, so whatever skiff
// may not do to it is done by the root user of a container that has only the folder mounted. Links are not followed.
namespace skiff::containers {

// With all that it holds. Succeeds if it is already gone.
Result<> RemoveFolder(const Runtime& runtime, const std::filesystem::path& folder);

// Gives the folder and all that it holds to the group, to read and write, as fsGroup asks. New files inherit the group.
Result<> ShareFolder(const Runtime& runtime, const std::filesystem::path& folder, int64_t group);
// Whether the folder itself is as ShareFolder leaves it.
bool IsSharedWith(const std::filesystem::path& folder, int64_t group);

}  // namespace skiff::containers
