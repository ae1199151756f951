#include "storage/quick_disk.h"

#include <rocksdb/version.h>

#include <filesystem>
#include <utility>
#include <vector>

#include "storage/zero_filled_log.h"

namespace skiff::storage {
namespace {

using rocksdb::IODebugContext;
using rocksdb::IOOptions;
using rocksdb::IOStatus;

class QuickFile final : public rocksdb::FSWritableFileOwnerWrapper {
 public:
  QuickFile(std::unique_ptr<FSWritableFile> file, const std::atomic<bool>& skip_syncs)
      : FSWritableFileOwnerWrapper(std::move(file)), skip_syncs_(skip_syncs) {}

  IOStatus Sync(const IOOptions& options, IODebugContext* debug) override {
    return skip_syncs_ ? IOStatus::OK() : target()->Sync(options, debug);
  }

 private:
  const std::atomic<bool>& skip_syncs_;
};

class QuickDirectory final : public rocksdb::FSDirectoryWrapper {
 public:
  QuickDirectory(std::unique_ptr<FSDirectory> directory, const std::atomic<bool>& skip_syncs)
      : FSDirectoryWrapper(std::move(directory)), skip_syncs_(skip_syncs) {}

  IOStatus FsyncWithDirOptions(const IOOptions& options, IODebugContext* debug,
                               const rocksdb::DirFsyncOptions& why) override {
    return skip_syncs_ ? IOStatus::OK() : FSDirectoryWrapper::FsyncWithDirOptions(options, debug, why);
  }

 private:
  const std::atomic<bool>& skip_syncs_;
};

}  // namespace

IOStatus QuickDisk::FinishCreation(const std::string& folder) {
  creating_ = false;
  std::vector<std::string> names;
  IOStatus status = target()->GetChildren(folder, {}, &names, nullptr);
  for (const std::string& name : names) {
    if (name != "CURRENT" && !name.starts_with("MANIFEST-")) continue;
    std::unique_ptr<rocksdb::FSWritableFile> file;
    if (status.ok()) status = target()->ReopenWritableFile(folder + '/' + name, {}, &file, nullptr);
    if (status.ok()) status = file->Sync({}, nullptr);
  }
  return status;
}

IOStatus QuickDisk::NewWritableFile(const std::string& path, const rocksdb::FileOptions& options,
                                    std::unique_ptr<rocksdb::FSWritableFile>* file, IODebugContext* debug) {
#if ROCKSDB_MAJOR < 10  // Later versions do not open without this file.
  if (std::filesystem::path(path).filename().string().starts_with("OPTIONS-")) return IOStatus::NotSupported();
#endif
  IOStatus status = target()->NewWritableFile(path, options, file, debug);
  if (status.ok() && path.ends_with(".log")) {
    std::unique_ptr<rocksdb::FSRandomRWFile> log;
    status = target()->NewRandomRWFile(path, options, &log, debug);
    if (status.ok()) *file = std::make_unique<ZeroFilledLog>(std::move(log), path);
  }
  if (status.ok() && creating_) *file = std::make_unique<QuickFile>(std::move(*file), creating_);
  return status;
}

IOStatus QuickDisk::NewDirectory(const std::string& path, const IOOptions& options,
                                 std::unique_ptr<rocksdb::FSDirectory>* directory, IODebugContext* debug) {
  IOStatus status = target()->NewDirectory(path, options, directory, debug);
  if (status.ok() && creating_) *directory = std::make_unique<QuickDirectory>(std::move(*directory), creating_);
  return status;
}

}  // namespace skiff::storage
