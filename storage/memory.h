#pragma once

#include <memory>

#include "storage/backend.h"

namespace skiff::storage {

// Keeps nothing beyond the store's life. A write completes on the caller's thread and never suspends it, so the same
// calls always give the same history.
std::unique_ptr<Backend> MemoryBackend();

}  // namespace skiff::storage
