#pragma once

#include <optional>

#include "apiserver/registry/registry.h"
#include "net/http/message.h"

// What operators and their tools ask of the process itself.
namespace skiff::apiserver {

// /version, /healthz, /livez and /readyz: the only routes that answer without credentials.
std::optional<net::HttpResponse> ServePublic(const Registry& registry, const net::HttpRequest& request);

// /metrics, for Prometheus.
net::HttpResponse ServeMetrics(const Registry& registry);

}  // namespace skiff::apiserver
