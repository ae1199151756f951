#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "controllers/runner/controller.h"

namespace skiff::controllers {

// The controller manager's controllers, in the order in which their queues are served.
std::span<const ControllerDescriptor> KnownControllers();

// The names that a flag such as "*,-autoscaler" selects. The error for an unknown one lists those there are.
Result<std::vector<std::string>> SelectControllers(std::string_view flag);

}  // namespace skiff::controllers
