#pragma once

#include <string>
#include <vector>

#include "controllers/runner/cache.h"
#include "proto/core/v1/pod.pb.h"

namespace skiff::controllers {

// A ConfigMap or Secret, or a key of one, that a kubelet would wait for.
struct MissingConfig {
  Key source;
  std::string message;
  // What needs it: one or the other.
  std::string volume;
  std::string container;
};

std::vector<MissingConfig> FindMissingConfig(const Cache& cache, const core::v1::Pod& pod);

}  // namespace skiff::controllers
