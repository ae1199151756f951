#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "apiserver/registry/change_feed.h"
#include "storage/store.h"

namespace skiff::apiserver {

// A cluster IP or a node port.
struct ServiceAddress {
  enum Kind : uint8_t { kClusterIp, kNodePort };

  Kind kind;
  uint32_t number;
};

// Which addresses the stored Services have. It lists them once, and from then on reads only the changes since it was
// last asked. Thread-safe, and never waits.
class TakenAddresses {
 public:
  // Reflects every write that the store, which must always be the same, shows by now.
  void CatchUp(storage::Store& store);
  bool TakenByOther(ServiceAddress address, std::string_view service_key) const;

 private:
  void Add(const storage::Record& service);
  void Remove(const storage::Record& service);

  mutable std::mutex mutex_;
  std::optional<ChangeFeed> services_;
  // The keys of the Services that have each address. There is one, except in data that version 0.1.0 restored.
  std::unordered_multimap<uint64_t, std::string> holders_;
};

}  // namespace skiff::apiserver
