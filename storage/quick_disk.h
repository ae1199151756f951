#pragma once

#include <rocksdb/file_system.h>

#include <atomic>
#include <memory>
#include <string>

namespace skiff::storage {

// Spares RocksDB most of the work of opening a database, which would otherwise be the slowest part of starting skiff.
// It writes no OPTIONS file, which nothing reads. And a database that holds nothing yet can be made again after a
// crash, so the ten syncs that order the steps of its creation become two at the end. Its logs are ZeroFilledLogs.
class QuickDisk final : public rocksdb::FileSystemWrapper {
 public:
  using FileSystemWrapper::FileSystemWrapper;

  // Syncs are skipped from one call to the other, which makes up for them. The folder itself is left to the caller.
  void BeginCreation() { creating_ = true; }
  rocksdb::IOStatus FinishCreation(const std::string& folder);

  const char* Name() const override { return "QuickDisk"; }
  rocksdb::IOStatus NewWritableFile(const std::string& path, const rocksdb::FileOptions& options,
                                    std::unique_ptr<rocksdb::FSWritableFile>* file,
                                    rocksdb::IODebugContext* debug) override;
  rocksdb::IOStatus NewDirectory(const std::string& path, const rocksdb::IOOptions& options,
                                 std::unique_ptr<rocksdb::FSDirectory>* directory,
                                 rocksdb::IODebugContext* debug) override;

 private:
  std::atomic<bool> creating_ = false;
};

}  // namespace skiff::storage
