#pragma once

#include "controllers/runner/controller.h"

namespace skiff::controllers {

std::unique_ptr<Controller> MakeCertificatesController(const Context& context);

}  // namespace skiff::controllers
