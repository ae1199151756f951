#include "storage/testing/faulty_disk.h"

#include <filesystem>
#include <utility>

namespace skiff::storage {

using rocksdb::IODebugContext;
using rocksdb::IOOptions;
using rocksdb::IOStatus;

class FaultyDisk::File final : public rocksdb::FSWritableFileOwnerWrapper {
 public:
  File(std::unique_ptr<FSWritableFile> file, FaultyDisk& disk, std::string path)
      : FSWritableFileOwnerWrapper(std::move(file)), disk_(disk), path_(std::move(path)) {}

  using FSWritableFileOwnerWrapper::Append;
  IOStatus Append(const rocksdb::Slice& data, const IOOptions& options, IODebugContext* debug) override {
    if (!disk_.full) return disk_.Power().ok() ? target()->Append(data, options, debug) : disk_.Power();
    const IOStatus torn = target()->Append({data.data(), data.size() / 2}, options, debug);
    return torn.ok() ? IOStatus::NoSpace(path_) : torn;
  }
  IOStatus Sync(const IOOptions&, IODebugContext*) override { return disk_.Sync(path_); }
  IOStatus Fsync(const IOOptions&, IODebugContext*) override { return disk_.Sync(path_); }

 private:
  FaultyDisk& disk_;
  const std::string path_;
};

IOStatus FaultyDisk::Power() const { return syncs_left_ < 0 ? IOStatus::IOError("the power is off") : IOStatus::OK(); }

IOStatus FaultyDisk::Sync(const std::string& path) {
  ++syncs;
  if (--syncs_left_ < 0) return Power();
  const std::lock_guard lock(mutex_);
  if (!skips_log_syncs || !path.ends_with(".log")) synced_bytes_[path] = std::filesystem::file_size(path);
  return IOStatus::OK();
}

void FaultyDisk::DropUnsyncedData() {
  for (const auto& [path, bytes] : synced_bytes_) std::filesystem::resize_file(path, bytes);
}

IOStatus FaultyDisk::NewWritableFile(const std::string& path, const rocksdb::FileOptions& options,
                                     std::unique_ptr<rocksdb::FSWritableFile>* file, IODebugContext* debug) {
  IOStatus status = Power().ok() ? target()->NewWritableFile(path, options, file, debug) : Power();
  if (!status.ok()) return status;
  *file = std::make_unique<File>(std::move(*file), *this, path);
  const std::lock_guard lock(mutex_);
  synced_bytes_[path] = 0;
  return status;
}

IOStatus FaultyDisk::ReopenWritableFile(const std::string& path, const rocksdb::FileOptions& options,
                                        std::unique_ptr<rocksdb::FSWritableFile>* file, IODebugContext* debug) {
  IOStatus status = Power().ok() ? target()->ReopenWritableFile(path, options, file, debug) : Power();
  if (status.ok()) *file = std::make_unique<File>(std::move(*file), *this, path);
  return status;
}

IOStatus FaultyDisk::RenameFile(const std::string& from, const std::string& to, const IOOptions& options,
                                IODebugContext* debug) {
  if (!Power().ok()) return Power();
  const std::lock_guard lock(mutex_);
  if (const auto moved = synced_bytes_.extract(from)) synced_bytes_[to] = moved.mapped();
  return target()->RenameFile(from, to, options, debug);
}

IOStatus FaultyDisk::DeleteFile(const std::string& path, const IOOptions& options, IODebugContext* debug) {
  if (!Power().ok()) return Power();
  const std::lock_guard lock(mutex_);
  synced_bytes_.erase(path);
  return target()->DeleteFile(path, options, debug);
}

}  // namespace skiff::storage
