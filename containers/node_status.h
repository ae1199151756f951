#pragma once

#include <string_view>

#include "base/clock.h"
#include "client/client.h"

namespace skiff::containers {

// Creates the Node if it is missing, and has its status describe this machine and the engine's health.
Result<> PublishNode(client::Client& client, std::string_view runtime_version, const Result<>& health, Time now);

}  // namespace skiff::containers
