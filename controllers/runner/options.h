#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "base/clock.h"

namespace skiff::controllers {

class FailureMetrics;

inline constexpr int64_t kDefaultMaxReplicas = 10000;

struct ManagerOptions {
  std::vector<std::string> controllers;
  // False where something else runs the pods; the "node" controller is then left out.
  bool simulate_node = true;
  bool fixes = true;
  Duration autoscaler_period = std::chrono::seconds(15);
  // Controllers act only inside Settle, Advance and Step, so that what they do cannot depend on timing.
  bool lockstep = false;
  // How many simulated nodes there always are: node-1, node-2 and so on.
  int nodes = 1;
  // Where clients reach the API server, and the certificates that they verify it by. Unset if it does not listen.
  std::string api_server_ip;
  int api_server_port = 0;
  std::string root_ca;
  // A deleted namespace is left alone until nothing in it has changed for this long in real time, five seconds at most.
  Duration namespace_quiet_period = std::chrono::seconds(1);
  // The authority that signs approved CertificateSigningRequests, in PEM. Without one, none is signed.
  std::string cluster_signing_certificate;
  std::string cluster_signing_key;
  // A workload that wants more pods than this gets no new ones.
  int64_t max_replicas = kDefaultMaxReplicas;
  // Where to count the writes that fail, if anywhere.
  std::shared_ptr<FailureMetrics> failure_metrics;
};

}  // namespace skiff::controllers
