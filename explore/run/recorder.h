#pragma once

#include <optional>
#include <set>

#include "apiserver/registry/registry.h"
#include "explore/analysis/plan.h"

namespace skiff::explore {

// Writes down what happens in one cluster, and looks out for a plan's moment. It reads the store's history whenever it
// is asked something, so an answer covers every write that has been stored. Thread-safe.
class Recorder {
 public:
  struct Progress {
    size_t changes = 0;
    Deadline last_change;  // When it was read.
    Deadline last_unmasked_change;
    int64_t last_write_of_workload = 0;  // A revision.
    int64_t moment = 0;                  // The revision of the plan's moment, once that has come.
    ObjectKey object_of_moment;
  };

  // The plan may be null.
  Recorder(apiserver::Registry& registry, const Names& names, const Plan* plan, Deadline began);

  // What has happened so far was the setup.
  void Begin();

  Progress progress();
  // Whether this change would be the plan's moment, if it were stored now.
  bool WouldBeMoment(const Change& change);
  // Those that the controller has written since the last call.
  std::set<ObjectKey> TakeLeases();

  void NoteSent(int64_t revision);
  void NoteListAtAnyAge(const std::string& resource);
  void NoteAttempt(const ObjectKey& key, bool stored);

  // With the objects as they are now.
  Recording Snapshot();

 private:
  void CatchUp();  // With mutex_ held, as is the next.
  void Add(const storage::Event& event);

  apiserver::Registry& registry_;
  const Plan* const plan_;
  const Deadline began_;

  FiberMutex mutex_;
  storage::Revision position_;
  bool setting_up_ = true;
  MomentCounter moments_;
  Recording recording_;
  Progress progress_;
  std::set<ObjectKey> leases_;
};

}  // namespace skiff::explore
