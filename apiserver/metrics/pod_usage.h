#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "api/selector/selector.h"
#include "apiserver/registry/registry.h"
#include "proto/core/v1/pod.pb.h"
#include "proto/metrics/v1beta1/metrics.pb.h"

namespace skiff::apiserver {

// Measures pods for one request, reading each node, namespace and Service at most once.
class PodUsageReader {
 public:
  explicit PodUsageReader(const Registry& registry) : registry_(registry), now_(registry.clock().Now()) {}

  // With its metadata. Nothing if the pod has no metrics.
  std::optional<metrics::v1beta1::PodMetrics> Measure(const core::v1::Pod& pod);

 private:
  // One Service's load, divided among its ready pods.
  struct LoadShare {
    api::LabelSelector selector;
    int64_t milli_cpu = 0;
  };

  const std::vector<LoadShare>& SharesIn(const std::string& namespace_name);
  int64_t LoadOn(const core::v1::Pod& pod);
  const api::StringMap& DefaultsIn(const std::string& namespace_name);
  bool IsDown(const std::string& node);

  const Registry& registry_;
  const Time now_;
  std::map<std::string, std::vector<LoadShare>> shares_;
  std::map<std::string, api::StringMap> defaults_;
  std::map<std::string, bool> down_;
};

}  // namespace skiff::apiserver
