#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "base/clock.h"
#include "base/result.h"
#include "client/event_recorder.h"
#include "controllers/runner/cache.h"
#include "controllers/runner/options.h"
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
  // For work that goes on outside Notice and Reconcile, on another fiber of the same loop. One queues a key, and the
  // other has an Event written in the background, in order.
  std::function<void(Key)> enqueue;
  std::function<void(const core::v1::ObjectReference& subject, const Event& event, Time now)> record;
  const Clock* clock = nullptr;  // For Notice. Reconcile is told the time.
};

// Level-triggered: a change only says which keys to look at, and a plan depends on how things stand, not on how they
// came to. A key is not reconciled again until the cache shows the writes of its last plan.
class Controller {
 public:
  virtual ~Controller() = default;

  // Queues the keys that the change may concern. A new controller is shown every object as an addition. It must not
  // wait, and during a later list the cache is only partly up to date.
  virtual void Notice(const Delta& delta) = 0;
  virtual Plan Reconcile(const Key& key, Time now) = 0;
};

struct ControllerDescriptor {
  std::string_view name;
  std::string component;  // The source of its Events.
  std::function<std::unique_ptr<Controller>(const Context& context)> make;
  // It always runs, and neither flags nor test controls know of it.
  bool housekeeping = false;
  // Its service account and its field manager are NAME-controller. Otherwise they are the client's own.
  bool impersonate = true;
  // As in client::EventRecorder::Options.
  std::string host;
  client::EventNamer name_event;
  size_t workers = 96;  // How many keys it may reconcile at once.
};

}  // namespace skiff::controllers
