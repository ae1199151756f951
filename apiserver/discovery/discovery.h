#pragma once

#include <optional>
#include <span>

#include "apiserver/aggregator/aggregated_version.h"
#include "apiserver/registry/catalog.h"
#include "net/http/message.h"

namespace skiff::apiserver {

// Answers /, /api, /apis and the groups and versions below them, in the legacy or the aggregated form as the request
// prefers. Nothing if the path names none that is served. An aggregated version is only listed: its own server
// describes it.
std::optional<net::HttpResponse> ServeDiscovery(const Catalog& catalog, const net::HttpRequest& request,
                                                std::span<const AggregatedVersion> aggregated = {});

}  // namespace skiff::apiserver
