#pragma once

#include <string>

#include "base/version.h"

namespace skiff {

// What the API server and both kinds of node report. skiff's own version is build metadata, not a pre-release, so that
// charts' constraints such as ">=1.30.0" hold.
inline std::string KubernetesVersion() { return "v1.34.3+skiff." + std::string(kVersion); }

}  // namespace skiff
