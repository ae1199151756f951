#pragma once

#include <span>

#include "apiserver/aggregator/aggregator.h"
#include "net/http/server.h"

namespace skiff::apiserver {

// Authorizes a request for an aggregated API, sends it on, and passes the reply back as it comes. An error means that
// nothing has been sent to the client.
Result<> ProxyToExtensionServer(Registry& registry, const Aggregator::Registration& api, Call& call,
                                net::Exchange& exchange);

// Adds the documents of aggregated APIs to the index at /openapi/v3.
void AddToOpenApiIndex(std::span<const AggregatedVersion> versions, net::HttpResponse& index);

}  // namespace skiff::apiserver
