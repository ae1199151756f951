#pragma once

#include "controllers/runner/controller.h"

namespace skiff::controllers {

// Keeps the EndpointSlices of each Service that has a selector. Whoever serves the Services starts it.
ControllerDescriptor EndpointSliceDescriptor();

}  // namespace skiff::controllers
