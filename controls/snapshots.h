#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "storage/store.h"

namespace skiff {

using Records = std::vector<storage::RecordPtr>;

// Writes the difference, as ordinary changes, until the store holds these objects and no others. An object that was
// replaced by another of the same name is removed and then created, as watchers expect of a new UID.
Result<> MakeStoreHold(storage::Store& store, const Records& records, const Bytes& audit);

// Named pictures of the store. They share its bytes, and last as long as the process. Thread-safe.
class Snapshots {
 public:
  Result<> Save(const std::string& name, const storage::Store& store);
  Result<Records> Find(const std::string& name) const;
  Result<> Delete(const std::string& name);
  std::vector<std::string> Names() const;

 private:
  mutable std::mutex mutex_;
  std::map<std::string, Records> saved_;
};

}  // namespace skiff
