#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "containers/pod/context.h"
#include "containers/pod/pod_worker.h"
#include "containers/service_keeper.h"

namespace skiff::containers {

// The node's work: it follows the API and the engine, and has a PodWorker for each pod. It is made, run, stopped and
// destroyed on one loop.
class Supervisor {
 public:
  Supervisor(const Runtime& runtime, client::Client& client, const Clock& clock);
  // Returns once every fiber has ended. Containers are left running.
  ~Supervisor();

 private:
  std::vector<Follower*> Followers();
  void WakePods();
  void AssignPods();

  void FollowEngine();
  Result<> PrepareEngine();
  Result<> FollowEvents(net::HttpReply& events);
  void SetHealth(Result<> health);

  void KeepNode();
  Result<> RemoveStrays();

  const std::shared_ptr<net::SocketGroup> engine_calls_ = std::make_shared<net::SocketGroup>();
  NodeContext node_;
  Follower config_maps_;
  Follower secrets_;
  Follower nodes_;
  ServiceKeeper services_;
  std::map<std::string, std::unique_ptr<PodWorker>, std::less<>> runners_;  // By UID.

  std::optional<Result<>> health_;  // Nothing until the engine has first been tried.
  Time gateway_started_;
  bool assigned_ = false;  // Whether each pod has been given a runner at least once.
  bool strays_possible_ = false;
  Signal node_changed_;
  Signal stopped_;
  TaskGroup fibers_;
};

}  // namespace skiff::containers
