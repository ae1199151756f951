#pragma once

#include <map>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include "controls/restore.h"
#include "storage/store.h"

namespace skiff {

// Named pictures of the store, which last as long as the process. They share their objects with the store, and each run
// of unchanged objects with each other. Thread-safe.
class Snapshots {
 public:
  struct Limits {
    size_t count = 10'000;
    size_t bytes = 256 << 20;  // Beyond what the store holds anyway.
  };

  Snapshots() = default;
  explicit Snapshots(Limits limits) : limits_(limits) {}

  // kForbidden past a limit.
  Result<> Save(const std::string& name, const storage::Store& store);
  Result<Records> Find(const std::string& name) const;
  Result<> Delete(const std::string& name);
  std::vector<std::string> Names() const;

 private:
  using Runs = std::map<Records, size_t>;  // With the number of snapshots that have each.
  using Snapshot = std::vector<Runs::iterator>;

  // These need the lock.
  Runs::iterator Retain(Records run);
  void Release(const Snapshot& snapshot);
  Error Missing(const std::string& name) const;

  const Limits limits_{};
  mutable std::mutex mutex_;
  std::map<std::string, Snapshot> saved_;
  Runs runs_;
  std::unordered_map<const storage::Record*, size_t> runs_holding_;
  size_t bytes_ = 0;  // Of all of these.
};

}  // namespace skiff
