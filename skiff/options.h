#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/clock.h"

namespace skiff {

enum class StorageKind { kRocksDb, kMemory, kEtcd };
enum class NodeKind { kSimulated, kContainers, kNone };

// How to run a control plane. Most are the flags of `skiff up`.
struct Options {
  std::string data_dir;  // Empty for a temporary folder, removed at the end.

  bool serve = true;  // Whether to listen at all.
  std::string bind = "127.0.0.1";
  std::vector<std::string> tls_names;  // Further names and addresses for the serving certificate.
  int port = 0;
  int grpc_port = 0;

  // Someone else's serving certificate and authority for client certificates, as envtest supplies them.
  std::string tls_cert_file;
  std::string tls_key_file;
  std::string client_ca_file;
  std::string service_cluster_ip_range = "10.96.0.0/16";

  StorageKind storage = StorageKind::kRocksDb;
  std::vector<std::string> etcd_servers;
  std::string etcd_prefix = "/skiff/";
  std::string etcd_ca_file;
  std::string etcd_cert_file;
  std::string etcd_key_file;
  size_t history_bytes = 64 << 20;

  std::optional<std::string> controllers = "*";  // Nothing where they run in another process.
  NodeKind node = NodeKind::kSimulated;
  std::string container_host;
  Duration autoscaler_period = std::chrono::seconds(15);
  bool fixes = true;

  bool manual_clock = false;
  // Fixes names and UIDs, and the time at which a manual clock starts.
  std::optional<uint64_t> seed;
  // Controllers act only inside settle, advance and step.
  bool lockstep = false;

  int nodes = 1;                                        // How many simulated nodes there are.
  std::vector<std::string> disabled_admission_plugins;  // By their names in Kubernetes.
  // A deleted namespace is left alone until nothing in it has changed for this long in real time, five seconds at most.
  Duration namespace_quiet_period = std::chrono::seconds(1);

  int max_replicas = 10000;  // A workload that wants more pods gets no new ones.
  // Past these, requests are answered with 429. 0 stands for no limit.
  size_t max_requests_inflight = 400;
  size_t max_mutating_requests_inflight = 200;
  size_t max_long_running_requests = 7000;  // Lowered to fit the limits on memory and open files.

  std::string resolv_conf = "/etc/resolv.conf";  // For the names outside the cluster that containers look up.
  std::string name;                              // Of a named cluster: a DNS label. Its context is skiff-NAME.
};

}  // namespace skiff
