#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "controllers/roster.h"
#include "controllers/runner/controller.h"
#include "controllers/runner/feed.h"
#include "controllers/runner/recorder.h"

namespace skiff::controllers {

// One controller at work: its queue, and the carrying out of its plans. For the fibers of one loop.
class Lane {
 public:
  // What all lanes share.
  struct Commons {
    client::Client& client;
    const Clock& clock;
    const ManagerOptions& options;
    const Cache& cache;
    Feed& feed;
    size_t spare_fibers = 0;  // For running the actions of a stage concurrently.
    bool stopping = false;
  };

  Lane(const RosterEntry& entry, Commons& commons);

  const RosterEntry& entry() const { return entry_; }
  Queue& queue() { return queue_; }
  void Notice(const Change& change) { controller_->Notice(change); }
  // Starts afresh, with an empty queue. No turn may be running.
  void Forget();

  // Reconciles a key taken from the queue, and returns once the cache shows what that wrote. Lists the actions in
  // `report`, unless that is null.
  void Run(const Queue::Turn& turn, v1::StepResult* report = nullptr);

 private:
  struct Failure {
    const Action* action;
    Error error;
  };

  // What has come of a turn so far.
  struct Progress {
    v1::StepResult* report = nullptr;
    std::vector<Note> notes;
    int64_t revision = 0;  // Of the latest write.
  };

  Outcome Reconcile(const Queue::Turn& turn, v1::StepResult* report);
  Result<> Refresh();
  std::optional<Failure> Execute(const Plan& plan, Progress& progress);
  std::optional<Failure> Execute(std::span<const Action> stage, Progress& progress);
  Result<> Perform(const Action& action, Progress& progress);
  Result<client::Response> Send(client::Request request);

  const RosterEntry& entry_;
  Commons& commons_;
  const std::string manager_;
  const std::string user_;
  Queue queue_;
  std::optional<Recorder> recorder_;
  std::unique_ptr<Controller> controller_;
};

}  // namespace skiff::controllers
