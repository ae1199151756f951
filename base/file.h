#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "base/result.h"

namespace skiff {

// kNotFound if there is no such file.
Result<std::string> ReadFile(const std::filesystem::path& path);

enum class Durability { kSynced, kUnsynced };

// Replaces the file atomically. Only its owner can read it.
Result<> WritePrivateFile(const std::filesystem::path& path, std::string_view content,
                          Durability durability = Durability::kSynced);

// A new private folder, removed with all that it holds when this goes.
class TemporaryFolder {
 public:
  static Result<TemporaryFolder> Create();

  TemporaryFolder(TemporaryFolder&& other) noexcept : path_(std::exchange(other.path_, {})) {}
  TemporaryFolder& operator=(TemporaryFolder&&) = delete;
  ~TemporaryFolder();

  const std::filesystem::path& path() const { return path_; }

 private:
  explicit TemporaryFolder(std::filesystem::path path) : path_(std::move(path)) {}

  std::filesystem::path path_;
};

}  // namespace skiff
