#pragma once

#include <filesystem>
#include <memory>

#include "skiff/options.h"
#include "storage/store.h"

namespace skiff {

// The store that the options ask for, set up to hold API objects.
Result<std::unique_ptr<storage::Store>> OpenStore(const Options& options, const std::filesystem::path& data_dir,
                                                  Clock* clock = nullptr);

}  // namespace skiff
