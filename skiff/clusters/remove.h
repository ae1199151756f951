#pragma once

#include "skiff/clusters/cluster.h"

namespace skiff::clusters {

// Removes the data of a cluster that is stopped. A folder that skiff chose goes whole. One that the user chose may
// hold other things, so it loses only skiff's files, and goes only if it is then empty.
Result<> RemoveData(const Cluster& cluster);

}  // namespace skiff::clusters
