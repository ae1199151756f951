#pragma once

#include <cstdint>
#include <memory>

#include "api/selector/selector_map.h"
#include "apiserver/registry/incremental_view.h"

namespace skiff::apiserver {

// The CPU that a Service spreads over its ready pods.
struct ServiceLoad {
  api::LabelSelector selector;
  int64_t milli_cpu = 0;
};
using ServiceLoads = api::SelectorMap<ServiceLoad>;

// Of the stored Services that have one.
std::shared_ptr<IncrementalView<ServiceLoads>> ViewServiceLoads(storage::Store& store);

}  // namespace skiff::apiserver
