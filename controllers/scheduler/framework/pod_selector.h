#pragma once

#include <optional>
#include <string>
#include <vector>

#include "api/selector/selector.h"
#include "controllers/runner/cache.h"
#include "controllers/scheduler/framework/bucket_index.h"
#include "proto/core/v1/scheduling.pb.h"

namespace skiff::controllers::scheduler {

struct PodIdentity {
  explicit PodIdentity(const meta::v1::ObjectMeta& metadata);

  std::string namespace_name;
  api::StringMap labels;
  Buckets buckets;  // It shares one with each selector that matches it.
};

// The pods that an affinity term or a spread constraint of the pod `owner` is about.
class PodSelector {
 public:
  PodSelector(const core::v1::PodAffinityTerm& term, const PodIdentity& owner);
  PodSelector(const core::v1::TopologySpreadConstraint& constraint, const PodIdentity& owner);

  // The cache has the namespaces' labels.
  bool Matches(const PodIdentity& pod, const Cache& cache) const;
  const Buckets& buckets() const { return buckets_; }

 private:
  void SelectLabels(const meta::v1::LabelSelector& selector);

  std::optional<api::LabelSelector> labels_;  // Without it, no pod matches.
  std::vector<std::string> namespaces_;
  std::optional<api::LabelSelector> namespace_labels_;
  Buckets buckets_;
};

}  // namespace skiff::controllers::scheduler
