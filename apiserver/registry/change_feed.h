#pragma once

#include <atomic>
#include <map>
#include <string>
#include <vector>

#include "storage/store.h"

namespace skiff::apiserver {

// Tells how the records under some prefixes differ from when it was last asked. It costs writers nothing, and survives
// the end of the history. Not thread-safe.
class ChangeFeed {
 public:
  ChangeFeed(storage::Store& store, const std::vector<std::string>& prefixes);

  // One event for each key that has changed, by prefix and then by key. At first every record is a creation.
  std::vector<storage::Event> Take();

 private:
  using Records = std::map<std::string, storage::RecordPtr>;  // By key.

  struct Source {
    std::string prefix;
    const std::atomic<storage::Revision>* latest;
    storage::Revision seen = 0;
    Records records;
  };

  // These add to `changed`, where null stands for a removal. The first fails if the history no longer reaches back.
  bool ReadHistory(Source& source, Records& changed) const;
  void Relist(Source& source, Records& changed) const;

  storage::Store& store_;
  std::vector<Source> sources_;
};

}  // namespace skiff::apiserver
