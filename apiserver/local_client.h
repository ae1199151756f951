#pragma once

#include <memory>
#include <string>

#include "apiserver/registry/registry.h"
#include "client/client.h"

namespace skiff::apiserver {

// A client in the server's own process, which skips the network and authentication and nothing else.
std::unique_ptr<client::Client> LocalClient(Registry& registry, client::Identity user, std::string agent);

}  // namespace skiff::apiserver
