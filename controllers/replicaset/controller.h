#pragma once

#include <memory>

#include "controllers/runner/controller.h"

namespace skiff::controllers {

std::unique_ptr<Controller> MakeReplicaSetController(const Context& context);
std::unique_ptr<Controller> MakeReplicationControllerController(const Context& context);

}  // namespace skiff::controllers
