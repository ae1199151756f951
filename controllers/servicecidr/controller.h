#pragma once

#include <memory>

#include "controllers/runner/controller.h"

namespace skiff::controllers {

// Keeps an IPAddress for each cluster IP. On Kubernetes, the API server does.
std::unique_ptr<Controller> MakeIpAddressController(const Context& context);
// Says whether each ServiceCIDR is ready, and keeps a deleted one while an address needs it.
std::unique_ptr<Controller> MakeServiceCidrController(const Context& context);

}  // namespace skiff::controllers
