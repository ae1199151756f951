#pragma once

#include "apiserver/registry/registry.h"
#include "net/http/message.h"

namespace skiff::apiserver {

// /metrics, for Prometheus.
net::HttpResponse ServeMetrics(const Registry& registry);

}  // namespace skiff::apiserver
