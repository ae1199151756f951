#pragma once

#include <memory>
#include <string>
#include <utility>

namespace skiff {

// Immutable bytes that many readers share without copying.
using Bytes = std::shared_ptr<const std::string>;

inline Bytes Share(std::string bytes) { return std::make_shared<const std::string>(std::move(bytes)); }

}  // namespace skiff
