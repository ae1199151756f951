#pragma once

#include <optional>

#include "apiserver/registry/registry.h"
#include "net/http/message.h"

namespace skiff::apiserver {

// /version, /healthz, /livez and /readyz: the only routes that answer without credentials.
std::optional<net::HttpResponse> ServePublic(const Registry& registry, const net::HttpRequest& request);

}  // namespace skiff::apiserver
