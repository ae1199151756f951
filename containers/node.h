#pragma once

#include <memory>
#include <string>

#include "base/clock.h"
#include "base/result.h"
#include "client/client.h"
#include "client/node_agent.h"

namespace skiff::containers {

struct NodeOptions {
  // The engine's socket, as "unix:///path" or a path. If empty: DOCKER_HOST, or else Docker's usual socket.
  std::string container_host;
  // Marks this cluster's containers: letters, digits and dashes that last as long as the data folder.
  std::string cluster_id;
  std::string data_dir;
  std::string service_cluster_ip_range = "10.96.0.0/16";
  // For a cluster that will not start again. Otherwise containers run on, for the next node to adopt.
  bool remove_on_exit = false;
};

// The node that runs pods in real containers, and serves their Services. See docs/containers.md.
class Node : public client::NodeAgent {
 public:
  // Fails, in one line, unless an engine answers.
  static Result<std::unique_ptr<Node>> Create(NodeOptions options);

  // Registers the Node and works on a loop of its own. Both arguments must last until Stop has returned.
  virtual void Start(client::Client& client, const Clock& clock) = 0;
  // Returns once the client is no longer in use. The NodeAgent calls go on working. The destructor stops too.
  virtual void Stop() = 0;
};

// Removes the cluster's containers, network and volumes, and returns how many containers there were.
Result<int> RemoveContainers(const NodeOptions& options);

}  // namespace skiff::containers
