#include "storage/testing/rig.h"

#include <utility>

#include "base/file.h"
#include "storage/memory.h"
#include "storage/rocksdb.h"

namespace skiff::storage {

Rig MemoryRig() {
  return {.open = [](StoreOptions options) { return *Store::Open(MemoryBackend(), std::move(options)); },
          .durable = false};
}

Rig RocksDbRig() {
  const auto folder = std::make_shared<TemporaryFolder>(*TemporaryFolder::Create());
  return {.open = [folder](StoreOptions options) {
    return *Store::Open(*OpenRocksDb(folder->path() / "store"), std::move(options));
  }};
}

}  // namespace skiff::storage
