#pragma once

#include <sys/types.h>

#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "base/file.h"
#include "base/result.h"

namespace skiff {

// A cluster's data folder, locked against other processes for as long as this lives.
class DataDir {
 public:
  // Creates it if it is missing, and removes a kubeconfig that was left in it. An empty path gives a temporary folder.
  static Result<std::unique_ptr<DataDir>> Lock(const std::string& path);
  ~DataDir();

  // The process that holds the folder, if one does.
  static std::optional<pid_t> Holder(const std::filesystem::path& path);

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path kubeconfig() const { return path_ / "kubeconfig"; }

 private:
  DataDir() = default;

  std::optional<TemporaryFolder> temporary_;
  std::filesystem::path path_;
  int lock_ = -1;
};

}  // namespace skiff
