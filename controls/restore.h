#pragma once

#include <vector>

#include "storage/store.h"

namespace skiff {

using Records = std::vector<storage::RecordPtr>;

// In one step, makes the store hold these objects and no others, and moves the clock on to the mark. Watchers see the
// difference as ordinary changes. An object that was replaced by another of the same name is removed and then created,
// as they expect of a new UID.
Result<> MakeStoreHold(storage::Store& store, const Records& records, const Bytes& audit,
                       storage::ClockMark clock = {});

}  // namespace skiff
