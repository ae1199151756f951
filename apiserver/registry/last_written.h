#pragma once

#include <chrono>
#include <string_view>

#include "base/clock.h"

namespace skiff::apiserver {

// The cluster's clock cannot be advanced beyond this.
inline constexpr Time kEndOfTime = std::chrono::sys_days(std::chrono::year(2150) / 1 / 1);

// The latest time at which, by its metadata, a server wrote the object. The epoch if it does not say.
Time LastWritten(std::string_view object);

}  // namespace skiff::apiserver
