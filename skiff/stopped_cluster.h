#pragma once

#include <filesystem>
#include <utility>

#include "base/file_descriptor.h"
#include "base/result.h"

namespace skiff {

// While this lives, no cluster starts in the data folder.
class StoppedCluster {
 public:
  // Stops the one that holds the folder, if one does, and waits for it. No other process gets a signal, whatever id
  // the lock file holds.
  static Result<StoppedCluster> Stop(const std::filesystem::path& data_dir);

  bool was_running() const { return was_running_; }

 private:
  StoppedCluster(FileDescriptor lock, bool was_running) : lock_(std::move(lock)), was_running_(was_running) {}

  FileDescriptor lock_;
  bool was_running_;
};

}  // namespace skiff
