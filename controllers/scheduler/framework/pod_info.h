#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "api/resource_list.h"
#include "controllers/scheduler/framework/pod_selector.h"
#include "controllers/scheduling/claims.h"
#include "proto/core/v1/pod.pb.h"

namespace skiff::controllers::scheduler {

struct AffinityTerm {
  PodSelector selector;
  std::string topology_key;
  int32_t weight = 0;  // Of a preferred term. Negative for anti-affinity.
};

// What a pod means to the others once it is on a node. It has no name, so replicas can share one.
struct PodInfo {
  explicit PodInfo(const core::v1::Pod& pod);

  PodIdentity identity;
  std::string controller_uid;
  int32_t priority = 0;
  api::ResourceList requests;  // With one of `pods`.
  std::vector<core::v1::ContainerPort> host_ports;
  std::vector<std::string> claim_paths;  // But for ephemeral volumes, which nobody shares.
  std::vector<AffinityTerm> required_affinity;
  std::vector<AffinityTerm> required_anti_affinity;
  std::vector<AffinityTerm> preferred_terms;
  Buckets term_buckets;  // Of all three.
};

// A Pod's bytes, cut down to the fields that PodInfo reads. It costs far less than decoding them.
std::string PodInfoFields(const Object& pod);

// The pod that is being scheduled.
struct IncomingPod {
  const core::v1::Pod& pod;
  const PodInfo& info;
  std::vector<PodClaim> claims;
  std::string_view assumed_node;  // Where an earlier attempt meant it to go.

  const core::v1::PodSpec& spec() const { return pod.spec(); }
};

}  // namespace skiff::controllers::scheduler
