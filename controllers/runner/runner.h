#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "controllers/runner/controller.h"
#include "controllers/runner/failures.h"
#include "controllers/runner/informer.h"
#include "proto/control.pb.h"

namespace skiff::controllers {

// It looks in the cache for the Events whose counts it raises.
client::EventRecorder EventRecorderFor(const ControllerDescriptor& descriptor, const Cache& cache);
client::Occurrence OccurrenceOf(const core::v1::ObjectReference& subject, const Event& event, Time now);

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
    // A key has been queued from outside Notice and Reconcile.
    std::function<void()> on_enqueue = [] {};
  };

  Runner(const ControllerDescriptor& descriptor, Shared& shared);

  const ControllerDescriptor& descriptor() const { return descriptor_; }
  WorkQueue& queue() { return queue_; }
  void Notice(const Delta& delta) { controller_->Notice(delta); }
  // Starts afresh, with an empty queue. No key may be taken.
  void Reset();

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
    std::vector<Event> failure_events;  // They tell of a write that failed.
    int64_t revision = 0;               // Of the latest write.
  };

  Outcome Reconcile(const WorkQueue::Item& item, v1::StepResult* report);
  void HandleFailure(const Key& key, const Plan& plan, const Failure& failure, Progress& progress);
  void RecordEvents(const Object& subject, Progress& progress);
  void Enqueue(Key key);
  void RecordInBackground(client::Occurrence occurrence);
  Outcome WriteBackgroundEvents();
  std::vector<Action> EventWrites(std::vector<client::Occurrence> occurrences);
  Result<> Refresh();
  std::optional<Failure> Execute(const Plan& plan, Progress& progress);
  std::optional<Failure> Execute(std::span<const Action> stage, Progress& progress);
  Result<> Perform(const Action& action, Progress& progress);
  Result<client::Response> Send(client::Request request);

  const ControllerDescriptor& descriptor_;
  Shared& shared_;
  const std::string field_manager_;
  const std::string user_;
  WorkQueue queue_;
  FailureTracker failures_;
  std::optional<client::EventRecorder> recorder_;
  std::vector<client::Occurrence> background_events_;
  std::unique_ptr<Controller> controller_;
};

}  // namespace skiff::controllers
