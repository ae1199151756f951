#pragma once

#include <filesystem>
#include <string_view>
#include <utility>

#include "base/result.h"
#include "storage/store.h"

namespace skiff::storage {

// The layout of keys and values, in a folder or in etcd. A release opens every format up to its own.
inline constexpr int kFormatVersion = 1;

// Refuses, by name, a format that this release cannot read. `stated` is the version as it was found at `place`.
Result<> CheckFormat(std::string_view place, std::string_view stated);

// The two files that skiff keeps beside RocksDB's own:
//
//   FORMAT         The format's version. A folder is a store once this is there.
//   ACKNOWLEDGED   A revision that was synced. RocksDB takes a damaged log for one cut short by a crash, and would
//                  drop its end in silence; this file tells the two apart.
class DataFolder {
 public:
  explicit DataFolder(std::filesystem::path path) : path_(std::move(path)) {}
  DataFolder(const DataFolder&) = delete;
  ~DataFolder();

  const std::filesystem::path& path() const { return path_; }

  // False if there is no store yet, and then the folder is there and ready for one.
  Result<bool> Inspect() const;
  // Declares a new database, whose files are synced, a store.
  Result<> Seal() const;

  // An error if writes were acknowledged beyond the revision that the database holds.
  Result<> CheckComplete(Revision recovered) const;
  void RecordAcknowledged(Revision revision);

  Error Corrupt(std::string_view why) const;

 private:
  const std::filesystem::path path_;
  int acknowledged_file_ = -1;
};

}  // namespace skiff::storage
