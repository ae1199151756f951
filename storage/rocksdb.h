#pragma once

#include <filesystem>
#include <memory>

#include "storage/backend.h"

namespace rocksdb {
class FileSystem;
}

namespace skiff::storage {

// A store in a folder, which is created if it is missing. A newer format or damaged data is an error, here or from
// Store::Open, and the folder is then left untouched. The caller keeps other processes out of it.
Result<std::unique_ptr<Backend>> OpenRocksDb(const std::filesystem::path& folder);

// The same, with RocksDB's own files on a disk of the caller's making.
Result<std::unique_ptr<Backend>> OpenRocksDb(const std::filesystem::path& folder,
                                             const std::shared_ptr<rocksdb::FileSystem>& disk);

}  // namespace skiff::storage
