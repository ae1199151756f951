#pragma once

#include "base/clock.h"

namespace skiff::explore {

// Decides when held events are let go: at the first quiet, or at the quiet after the workload's next write. Neither may
// ever come, since the workload or the controller may be waiting for just those events.
class HoldTimer {
 public:
  // How things have stood since the last look.
  struct Look {
    Duration elapsed{};
    bool controller_ready = true;  // It has its watches open.
    bool controller_quiet = false;
    bool workload_wrote = false;  // Ever, since the hold began.
    bool workload_ended = false;
    bool workload_runnable = false;
  };

  HoldTimer(bool past_next_write, Duration patience) : past_next_write_(past_next_write), patience_(patience) {}

  bool IsOver(const Look& look);

 private:
  const bool past_next_write_;
  const Duration patience_;
  Duration held_{};
  Duration busy_{};
  Duration stalled_{};
};

}  // namespace skiff::explore
