#pragma once

#include <string>

#include "base/rfc3339.h"

namespace skiff::api {

[[deprecated("use skiff::AppendRfc3339, which takes a count of digits")]] inline void AppendRfc3339(std::string& out,
                                                                                                    Instant instant,
                                                                                                    bool microseconds) {
  skiff::AppendRfc3339(out, instant, microseconds ? 6 : 0);
}

}  // namespace skiff::api
