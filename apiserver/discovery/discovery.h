#pragma once

#include <optional>

#include "apiserver/registry/catalog.h"
#include "net/http/message.h"

namespace skiff::apiserver {

// Answers /api, /apis and the groups and versions below them, in the legacy or the aggregated form as the request
// prefers. Nothing if the path names none that is served.
std::optional<net::HttpResponse> ServeDiscovery(const Catalog& catalog, const net::HttpRequest& request);

}  // namespace skiff::apiserver
