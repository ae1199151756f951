#pragma once

#include <memory>
#include <string_view>

#include "containers/node_status_controller.h"
#include "containers/pod_controller.h"
#include "containers/service_controller.h"
#include "controllers/manager.h"

namespace skiff::containers {

// Describes a controller that writes as the client's own user, and whose Events come from this node's kubelet.
controllers::ControllerDescriptor OnNode(std::string_view name, decltype(controllers::ControllerDescriptor::make) make);

// The node's controllers, and the fiber that tells them what happens in the engine. They have a manager of their own,
// so the test controls neither wait for them nor hold them up. Made and destroyed on a fiber of one loop.
class NodeControllers {
 public:
  NodeControllers(const Runtime& runtime, client::Client& client, const Clock& clock, Timer& timer = RealTimer(),
                  bool keep_endpoint_slices = true);
  // Returns once every fiber has ended. Containers are left running.
  ~NodeControllers();

 private:
  void WatchEngine();
  Result<> PrepareEngine();
  Result<> DispatchEvents(net::HttpReply& events);

  const std::shared_ptr<net::SocketGroup> engine_calls_ = std::make_shared<net::SocketGroup>();
  NodeState node_;
  Clock retry_clock_;  // Real, since the cluster's may stand still.
  // The manager owns these.
  PodController* pods_ = nullptr;
  ServiceController* services_ = nullptr;
  NodeStatusController* status_ = nullptr;
  std::unique_ptr<controllers::Manager> manager_;

  Time gateway_started_;
  Signal stopped_;
  TaskGroup watcher_;
};

}  // namespace skiff::containers
