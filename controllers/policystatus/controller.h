#pragma once

#include <memory>

#include "controllers/runner/controller.h"

namespace skiff::controllers {

std::unique_ptr<Controller> MakePolicyStatusController(const Context& context);

}  // namespace skiff::controllers
