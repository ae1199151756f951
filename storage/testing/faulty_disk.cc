#include "storage/testing/faulty_disk.h"

#include <gtest/gtest.h>

#include <filesystem>
#include <utility>
#include <vector>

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

// It is overwritten, so cutting it back would undo nothing. Writes reach it only as they are synced, and a power cut
// tears each of them.
class FaultyDisk::Log final : public rocksdb::FSRandomRWFileOwnerWrapper {
 public:
  Log(std::unique_ptr<FSRandomRWFile> file, FaultyDisk& disk, std::string path)
      : FSRandomRWFileOwnerWrapper(std::move(file)), disk_(disk), path_(std::move(path)) {}

  IOStatus Write(uint64_t offset, const rocksdb::Slice& data, const IOOptions&, IODebugContext*) override {
    if (offset + data.size() > disk_.room_for_log) return IOStatus::NoSpace(path_);
    unsynced_.emplace_back(offset, data.ToString());
    if (!disk_.full) return disk_.Power();
    WriteOut(/*torn=*/true);
    return IOStatus::NoSpace(path_);
  }
  IOStatus Sync(const IOOptions&, IODebugContext*) override {
    IOStatus status = disk_.CountSync();
    if (!disk_.skips_log_syncs) WriteOut(/*torn=*/!status.ok());
    return status;
  }
  IOStatus Close(const IOOptions&, IODebugContext*) override { return disk_.Power(); }

 private:
  void WriteOut(bool torn) {
    for (const auto& [offset, data] : std::exchange(unsynced_, {}))
      EXPECT_TRUE(target()->Write(offset, {data.data(), data.size() / (torn ? 2 : 1)}, {}, nullptr).ok());
  }

  FaultyDisk& disk_;
  const std::string path_;
  std::vector<std::pair<uint64_t, std::string>> unsynced_;
};

IOStatus FaultyDisk::Power() const { return syncs_left_ < 0 ? IOStatus::IOError("the power is off") : IOStatus::OK(); }

IOStatus FaultyDisk::CountSync() {
  ++syncs;
  return --syncs_left_ < 0 ? Power() : IOStatus::OK();
}

IOStatus FaultyDisk::Sync(const std::string& path) {
  if (!CountSync().ok()) return Power();
  const std::lock_guard lock(mutex_);
  synced_bytes_[path] = std::filesystem::file_size(path);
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

IOStatus FaultyDisk::NewRandomRWFile(const std::string& path, const rocksdb::FileOptions& options,
                                     std::unique_ptr<rocksdb::FSRandomRWFile>* file, IODebugContext* debug) {
  IOStatus status = Power().ok() ? target()->NewRandomRWFile(path, options, file, debug) : Power();
  if (!status.ok()) return status;
  *file = std::make_unique<Log>(std::move(*file), *this, path);
  const std::lock_guard lock(mutex_);
  synced_bytes_.erase(path);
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
