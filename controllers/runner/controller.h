#pragma once

#include <functional>

#include "base/result.h"
#include "controllers/manager.h"
#include "controllers/runner/cache.h"
#include "controllers/runner/plan.h"
#include "controllers/runner/work_queue.h"

namespace skiff::controllers {

// What a controller is made with. All of it outlives the controller.
struct Context {
  const Cache& cache;
  const ManagerOptions& options;
  WorkQueue& queue;
  // For what no watch shows, such as metrics. It waits, and the cache may change meanwhile.
  std::function<Result<client::Response>(client::Request)> read;
};

// Level-triggered: a change only says which keys to look at, and a plan depends on how things stand, not on how they
// came to. A key is not reconciled again until the cache shows the writes of its last plan.
class Controller {
 public:
  virtual ~Controller() = default;

  // Queues the keys that the change may concern. A new controller is shown every object as an addition.
  virtual void Notice(const Delta& delta) = 0;
  virtual Plan Reconcile(const Key& key, Time now) = 0;
};

}  // namespace skiff::controllers
