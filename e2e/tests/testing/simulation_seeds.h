#pragma once

#include <cstdint>
#include <cstdlib>
#include <optional>
#include <vector>

#include "base/text.h"

namespace skiff::e2e {

// The first 8, or the first SKIFF_SEEDS, or SKIFF_SEED alone.
inline std::vector<uint64_t> SimulationSeeds() {
  const auto setting = [](const char* name) {
    const char* text = std::getenv(name);
    return text != nullptr ? ParseInteger<uint64_t>(text) : std::nullopt;
  };
  if (const std::optional<uint64_t> only = setting("SKIFF_SEED")) return {*only};
  std::vector<uint64_t> seeds(setting("SKIFF_SEEDS").value_or(8));
  for (size_t i = 0; i < seeds.size(); ++i) seeds[i] = i + 1;
  return seeds;
}

}  // namespace skiff::e2e
