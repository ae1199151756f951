#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "apiserver/metrics/service_loads.h"
#include "apiserver/registry/registry.h"
#include "proto/core/v1/pod.pb.h"
#include "proto/metrics/v1beta1/metrics.pb.h"

namespace skiff::apiserver {

// Measures pods for one request, reading each node, namespace and Service at most once.
class PodUsageReader {
 public:
  PodUsageReader(const Registry& registry, std::shared_ptr<const ServiceLoads> loads)
      : registry_(registry), now_(registry.clock().Now()), loads_(std::move(loads)) {}
  // This one reads every Service.
  explicit PodUsageReader(const Registry& registry)
      : PodUsageReader(registry, ViewServiceLoads(registry.store())->Get()) {}

  // With its metadata. Nothing if the pod has no metrics.
  std::optional<metrics::v1beta1::PodMetrics> Measure(const core::v1::Pod& pod);

 private:
  // The part of the load that each of the Service's ready pods takes.
  int64_t ShareOf(const ServiceLoad& load, const std::string& namespace_name);
  int64_t LoadOn(const core::v1::Pod& pod);
  const api::StringMap& DefaultsIn(const std::string& namespace_name);
  bool IsDown(const std::string& node);

  const Registry& registry_;
  const Time now_;
  const std::shared_ptr<const ServiceLoads> loads_;
  std::map<const ServiceLoad*, int64_t> shares_;
  std::map<std::string, api::StringMap> defaults_;
  std::map<std::string, bool> down_;
};

}  // namespace skiff::apiserver
