#pragma once

#include <functional>
#include <set>
#include <string>

#include "explore/analysis/plan.h"
#include "explore/run/settings.h"

namespace skiff::explore {

// What is particular to one run.
struct Script {
  const Plan* plan = nullptr;  // Null for an undisturbed run.
  Names names;
  std::set<std::string> usual_watches;  // Empty if they are yet to be learned.
  Duration workload_limit{};

  // The run ends once the controller is quiet and all three hold; or else when patience runs out.
  Duration least_tail{};                                 // It has gone on for this long after the workload.
  Duration least_stillness{};                            // Nothing that is compared has changed for this long.
  std::function<bool(const Recording&)> is_as_expected;  // Null accepts any state.

  int skipped_versions = 0;  // So that a copy of a resourceVersion, under whatever name, differs among runs.
  Narrator narrate;
};

// Runs the setup, the controller and the workload on a fresh cluster. Fails if it is interrupted, or if the setup fails
// or the controller does not come up before any fault has been injected. All else is in the recording.
Result<Recording> Play(const Settings& settings, const Script& script);

}  // namespace skiff::explore
