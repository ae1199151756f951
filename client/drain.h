#pragma once

#include <functional>
#include <string>

#include "client/client.h"

// Taking a node out of service, as `kubectl cordon` and `kubectl drain` do.
namespace skiff::client {

Result<> SetCordon(Client& client, const std::string& node, bool cordoned);

struct DrainOrder {
  std::string node;
  // Without these, a drain evicts nothing from a node that has such a pod.
  bool ignore_daemon_sets = false;
  bool force = false;  // Evicts pods that have no controller to replace them.
  bool delete_empty_dir_data = false;
  Deadline deadline = kNever;
  std::function<void(const std::string& line)> report;
};

// Cordons the node, evicts its pods, and waits for them to go. An eviction that a budget refuses is tried again until
// the deadline, which gives kTimeout and names the pods that are left. The node stays cordoned either way.
Result<> Drain(Client& client, const DrainOrder& order);

}  // namespace skiff::client
