#pragma once

#include <memory>

#include "base/clock.h"
#include "base/result.h"
#include "client/client.h"
#include "client/node_agent.h"
#include "containers/engine/node_options.h"
#include "containers/pod/timer.h"

namespace skiff::containers {

// The node that runs pods in real containers, and serves their Services. See docs/containers.md.
class Node : public client::NodeAgent {
 public:
  // Fails, in one line, unless an engine answers.
  static Result<std::unique_ptr<Node>> Create(NodeOptions options, Timer& timer = RealTimer());

  // Registers the Node and works on a loop of its own. Both arguments must last until Stop has returned.
  virtual void Start(client::Client& client, const Clock& clock) = 0;
  // Returns once the client is no longer in use. The NodeAgent calls go on working. The destructor stops too.
  virtual void Stop() = 0;
};

// Removes the cluster's containers, network and pods' folders, and returns how many containers there were.
Result<int> RemoveContainers(const NodeOptions& options);
// Removes the data of the volumes that skiff provisioned, whichever user wrote it. For after RemoveContainers.
Result<> RemoveProvisionedVolumes(const NodeOptions& options);

}  // namespace skiff::containers
