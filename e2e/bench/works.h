#pragma once

#include <span>
#include <string_view>

#include "e2e/bench/bench.h"

namespace skiff::bench {

// Something to measure.
struct Work {
  std::string_view name;
  Result<> (*run)(Bench&);
  bool launches = false;  // Whether it needs a command that starts a cluster.
};

// On any cluster, in the order in which they are best run: these are what skiff is compared with Kubernetes on.
std::span<const Work> ComparedWorks();
// How skiff copes with size and time, and its test controls.
std::span<const Work> SkiffWorks();

// The median time in seconds from starting the program to one available replica. The last cluster is left running.
Result<double> TimeToFirstReplica(Bench& bench);

}  // namespace skiff::bench
