#pragma once

#include <string_view>

#include "api/json.h"
#include "skiff/clusters/cluster.h"

namespace skiff::clusters {

// A cluster that is stopping counts as starting: it holds its folder, and does not serve.
enum class State { kStopped, kStarting, kRunning };

State StateOf(const Cluster& cluster);
// An error that says how to start it, unless it is running.
Result<> MustBeRunning(const Cluster& cluster);

// What `skiff status -o json` prints.
api::JsonObject Describe(const Cluster& cluster, State state);

}  // namespace skiff::clusters
