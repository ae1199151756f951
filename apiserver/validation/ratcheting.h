#pragma once

#include <memory>
#include <vector>

#include "apiserver/registry/strategy.h"

// What is stored stays usable when validation grows stricter: a write is refused only for the faults that it brings.
namespace skiff::apiserver {

// The stored object that controls the one being written, if it is of a built-in kind.
struct StoredController {
  static StoredController Of(const Change& change);

  KindPtr kind;
  std::unique_ptr<api::Message> object;  // Null if there is none.
};

// Takes one cause away for each like it in `stored`. Elements may have moved within their lists.
void DropStoredFaults(std::vector<Cause>& causes, const std::vector<Cause>& stored);

// For a creation: takes away the causes that the object has from the template of its stored controller.
void DropInheritedFaults(std::vector<Cause>& causes, const Change& change);

}  // namespace skiff::apiserver
