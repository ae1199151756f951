#pragma once

#include <memory>

#include "controllers/runner/controller.h"

namespace skiff::controllers {

std::unique_ptr<Controller> MakeEndpointsController(const Context& context);

// The part that keeps the EndpointSlices of Services with a selector, for a node that serves Services where that
// controller is off.
ControllerDescriptor EndpointSliceDescriptor();

}  // namespace skiff::controllers
