#pragma once

#include <chrono>
#include <filesystem>
#include <functional>

#include "api/json.h"

// Changing a kubeconfig that belongs to the user.
namespace skiff::clusters {

// Empty for a file that is missing or empty. An error names the file and the place.
Result<api::JsonObject> ReadUsersKubeconfig(const std::filesystem::path& path);

// Reads, changes and replaces the file, atomically and under kubectl's lock. A link to it, its mode and its owner stay,
// and JSON stays JSON. Where its comments cannot be kept, there is a warning. After an error, it is as it was.
Result<> ChangeUsersKubeconfig(const std::filesystem::path& path,
                               const std::function<Result<>(api::JsonObject&)>& change,
                               std::chrono::milliseconds patience_for_lock = std::chrono::seconds(5));

}  // namespace skiff::clusters
