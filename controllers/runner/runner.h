#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "controllers/known_controllers.h"
#include "controllers/runner/controller.h"
#include "controllers/runner/informer.h"
#include "controllers/runner/recorder.h"

namespace skiff::controllers {

// One controller at work: its queue, and the carrying out of its plans. For the fibers of one loop.
class Runner {
 public:
  // What all runners share.
  struct Shared {
    client::Client& client;
    const Clock& clock;
    const ManagerOptions& options;
    const Cache& cache;
    Informer& informer;
    size_t spare_fibers = 0;  // For running the actions of a stage concurrently.
    bool stopping = false;
  };

  Runner(const ControllerDescriptor& entry, Shared& shared);

  const ControllerDescriptor& entry() const { return entry_; }
  WorkQueue& queue() { return queue_; }
  void Notice(const Delta& delta) { controller_->Notice(delta); }
  // Starts afresh, with an empty queue. No key may be in hand.
  void Forget();

  // Reconciles a key taken from the queue, and returns once the cache shows what that wrote. Lists the actions in
  // `report`, unless that is null.
  void Run(const WorkQueue::Item& item, v1::StepResult* report = nullptr);

 private:
  struct Failure {
    const Action* action;
    Error error;
  };

  // What has come of a reconciliation so far.
  struct Progress {
    v1::StepResult* report = nullptr;
    std::vector<Event> events;
    int64_t revision = 0;  // Of the latest write.
  };

  Outcome Reconcile(const WorkQueue::Item& item, v1::StepResult* report);
  Result<> Refresh();
  std::optional<Failure> Execute(const Plan& plan, Progress& progress);
  std::optional<Failure> Execute(std::span<const Action> stage, Progress& progress);
  Result<> Perform(const Action& action, Progress& progress);
  Result<client::Response> Send(client::Request request);

  const ControllerDescriptor& entry_;
  Shared& shared_;
  const std::string manager_;
  const std::string user_;
  WorkQueue queue_;
  std::optional<Recorder> recorder_;
  std::unique_ptr<Controller> controller_;
};

}  // namespace skiff::controllers
