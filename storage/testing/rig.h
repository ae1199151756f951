#pragma once

#include <functional>
#include <memory>
#include <ostream>
#include <string>

#include "storage/store.h"

namespace skiff::storage {

// Somewhere for one test to keep data, which starts empty.
struct Rig {
  // Opens a store on whatever the earlier ones left.
  std::function<std::unique_ptr<Store>(StoreOptions)> open;
  bool durable = true;  // Whether data outlives a store.
  bool shared = false;  // Whether several stores may be open at once.
};

struct RigMaker {
  std::string name;
  std::function<Rig()> make;

  friend std::ostream& operator<<(std::ostream& out, const RigMaker& maker) { return out << maker.name; }
};

Rig MemoryRig();
Rig RocksDbRig();

}  // namespace skiff::storage
