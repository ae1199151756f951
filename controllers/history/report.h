#pragma once

#include <cstdint>
#include <string>

#include "controllers/history/progress.h"

namespace skiff::controllers {

// How a set stands, by the count of its own controller.
template <typename Set>
struct SetReport {
  Set set;              // With the new status.
  std::string summary;  // The reason for writing that.
  int64_t wanted = 0;   // Pods.
  RolloutStage stage = RolloutStage::kUnderWay;
};

// Ends every pass: adds the upkeep of the history and then the status to `plan`, which holds the writes of pods and
// claims. So whoever sees the status say that a rollout has ended finds its revision marked healthy. A write that is
// refused becomes an Event, and does not keep the status back. An automatic rollback takes the place of it all.
template <typename Set>
Plan WithSetReport(Plan plan, const SetState<Set>& state, const apps::v1::ControllerRevision& update,
                   SetReport<Set> report, const PodTally& pods, Time now);

}  // namespace skiff::controllers
