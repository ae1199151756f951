#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "apiserver/observe/activity.h"
#include "explore/run/process.h"
#include "explore/run/recorder.h"
#include "explore/run/settings.h"
#include "explore/run/watches.h"

namespace skiff::explore {

// Keeps the controller running, and knows when it is quiet. So does a workload's `settle`, which therefore waits
// through a restart.
class Supervisor {
 public:
  using Launch = std::function<Result<std::unique_ptr<Process>>()>;

  Supervisor(apiserver::Registry& registry, Recorder& recorder, Watches& watches, Launch launch,
             std::set<std::string> usual_watches, Duration patience);

  // To be called every few milliseconds. `overslept` is how much later than it asked the caller was woken.
  Result<> Tend(Duration elapsed, Duration overslept);
  // It is started again when it is next tended.
  void Kill();

  // It runs, and has its usual watches open.
  bool ready() const { return !unready_; }
  // Whether it has been ready, made no request and been sent no event for this long, counted from `since` at the
  // earliest.
  bool IsQuiet(Duration span, Deadline since = {}) const;

  const std::vector<Deadline>& exits() const { return exits_; }
  std::optional<int> last_status() const { return last_status_; }
  // Of its last two lives.
  std::string output() const { return earlier_output_ + (process_ ? process_->output() : ""); }

 private:
  struct Unready {
    Deadline since;
    apiserver::Activity::Task task;
  };

  void DeleteLeases();
  bool HasItsWatches() const;
  void BecomeUnready();

  apiserver::Registry& registry_;
  Recorder& recorder_;
  Watches& watches_;
  const Launch launch_;
  const std::set<std::string> usual_watches_;
  const Duration patience_;

  std::unique_ptr<Process> process_;
  Deadline next_start_;
  std::optional<Unready> unready_;
  bool usual_watches_waived_ = false;
  std::vector<Deadline> exits_;
  std::optional<int> last_status_;
  std::string earlier_output_;
};

}  // namespace skiff::explore
