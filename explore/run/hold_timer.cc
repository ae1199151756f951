#include "explore/run/hold_timer.h"

namespace skiff::explore {

bool HoldTimer::IsOver(const Look& look) {
  constexpr std::chrono::seconds kMaxBusy(2);
  constexpr std::chrono::seconds kMaxStall(1);
  held_ += look.elapsed;
  if (held_ > patience_) return true;
  if (!look.controller_ready) return false;
  if (!look.controller_quiet) return (busy_ += look.elapsed) > kMaxBusy;
  if (!past_next_write_ || look.workload_wrote || look.workload_ended) return true;
  busy_ = {};
  // A workload that runs may be on its way to a write on a slow machine, or may be polling.
  stalled_ += look.workload_runnable ? look.elapsed / 4 : look.elapsed;
  return stalled_ > kMaxStall;
}

}  // namespace skiff::explore
