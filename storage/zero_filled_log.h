#pragma once

#include <rocksdb/file_system.h>

#include <cstdint>
#include <memory>
#include <string>
#include <utility>

namespace skiff::storage {

// A write-ahead log that writes zeros ahead of its records. Most syncs then change neither the file's size nor which
// blocks it has, and so skip the file system's metadata, which is much of their cost. RocksDB reads zeros as padding.
class ZeroFilledLog final : public rocksdb::FSWritableFile {
 public:
  // The file must be empty.
  ZeroFilledLog(std::unique_ptr<rocksdb::FSRandomRWFile> file, std::string path)
      : file_(std::move(file)), path_(std::move(path)) {}

  using FSWritableFile::Append;
  rocksdb::IOStatus Append(const rocksdb::Slice& data, const rocksdb::IOOptions& options,
                           rocksdb::IODebugContext* debug) override;
  rocksdb::IOStatus Flush(const rocksdb::IOOptions& options, rocksdb::IODebugContext* debug) override {
    return file_->Flush(options, debug);
  }
  rocksdb::IOStatus Sync(const rocksdb::IOOptions& options, rocksdb::IODebugContext* debug) override {
    return file_->Sync(options, debug);
  }
  // Cuts off the zeros.
  rocksdb::IOStatus Close(const rocksdb::IOOptions& options, rocksdb::IODebugContext* debug) override;
  uint64_t GetFileSize(const rocksdb::IOOptions& /*options*/, rocksdb::IODebugContext* /*debug*/) override {
    return size_;
  }

 private:
  const std::unique_ptr<rocksdb::FSRandomRWFile> file_;
  const std::string path_;
  uint64_t size_ = 0;    // Of the records.
  uint64_t filled_ = 0;  // Where the zeros end.
};

}  // namespace skiff::storage
