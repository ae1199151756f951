#pragma once

#include <string_view>

#include "base/result.h"

namespace skiff::apiserver {

// Fails unless Kubernetes 1.34 has an admission plugin of this name. skiff need not have it.
Result<> CheckAdmissionPluginName(std::string_view name);

}  // namespace skiff::apiserver
