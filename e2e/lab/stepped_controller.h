#pragma once

#include <memory>
#include <string>

#include "controllers/manager.h"
#include "e2e/harness/cluster.h"
#include "e2e/lab/intercepted_client.h"

namespace skiff::lab {

// A real controller, run beside a cluster that lacks it, whose writes wait until they are let through one by one.
// Events are not held up, since no controller acts on them.
class SteppedController {
 public:
  SteppedController(harness::Cluster& cluster, std::string name, bool fixes);
  // As a crash would, this loses the writes that are planned.
  ~SteppedController();

  // Whether it has planned a write that it has yet to make.
  bool holding() const { return holding_; }
  // Makes that write. If there is none, looks at the cluster and plans; false if it then has nothing to write.
  bool Step();

 private:
  Result<client::Response> Hold(client::Request request);

  harness::Cluster& cluster_;
  const std::string name_;
  // The lab's thread and the controller take turns, which these two signals hand over.
  Signal may_write_;
  Signal stands_still_;
  bool holding_ = false;
  bool crashed_ = false;
  Clock clock_;
  InterceptedClient client_;
  const std::unique_ptr<controllers::Manager> manager_;
  Loop reconciling_;
};

}  // namespace skiff::lab
