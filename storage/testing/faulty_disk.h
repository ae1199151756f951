#pragma once

#include <rocksdb/file_system.h>

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>

namespace skiff::storage {

// A disk for RocksDB that remembers how much of each file is synced, and fails on demand.
class FaultyDisk final : public rocksdb::FileSystemWrapper {
 public:
  FaultyDisk() : FileSystemWrapper(FileSystem::Default()) {}

  // The power fails instead of the sync that comes after this many more. Nothing can be written from then on.
  void LosePowerAfter(int syncs) { syncs_left_ = syncs; }
  // Cuts every file back to what was synced. For when the database has been closed.
  void DropUnsyncedData();

  std::atomic<bool> full = false;
  // The log cannot grow beyond this.
  std::atomic<uint64_t> room_for_log = UINT64_MAX;
  // A fault to plant: syncs of the log report success and do nothing.
  std::atomic<bool> skips_log_syncs = false;
  std::atomic<int> syncs = 0;

  const char* Name() const override { return "FaultyDisk"; }
  rocksdb::IOStatus NewWritableFile(const std::string& path, const rocksdb::FileOptions& options,
                                    std::unique_ptr<rocksdb::FSWritableFile>* file,
                                    rocksdb::IODebugContext* debug) override;
  rocksdb::IOStatus ReopenWritableFile(const std::string& path, const rocksdb::FileOptions& options,
                                       std::unique_ptr<rocksdb::FSWritableFile>* file,
                                       rocksdb::IODebugContext* debug) override;
  rocksdb::IOStatus NewRandomRWFile(const std::string& path, const rocksdb::FileOptions& options,
                                    std::unique_ptr<rocksdb::FSRandomRWFile>* file,
                                    rocksdb::IODebugContext* debug) override;
  rocksdb::IOStatus RenameFile(const std::string& from, const std::string& to, const rocksdb::IOOptions& options,
                               rocksdb::IODebugContext* debug) override;
  rocksdb::IOStatus DeleteFile(const std::string& path, const rocksdb::IOOptions& options,
                               rocksdb::IODebugContext* debug) override;

 private:
  class File;
  class Log;

  rocksdb::IOStatus Power() const;
  rocksdb::IOStatus CountSync();
  rocksdb::IOStatus Sync(const std::string& path);

  std::atomic<int> syncs_left_ = INT32_MAX;
  std::mutex mutex_;
  std::map<std::string, uintmax_t> synced_bytes_;
};

}  // namespace skiff::storage
