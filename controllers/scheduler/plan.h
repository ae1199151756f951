#pragma once

#include "controllers/runner/plan.h"
#include "controllers/scheduler/schedule.h"

namespace skiff::controllers::scheduler {

// The writes that carry out a decision. They bind the pod; or find volumes for its claims first; or report that it fits
// nowhere, and preempt other pods for it.
Plan PlanDecision(const core::v1::Pod& pod, const Decision& decision, Time now);

}  // namespace skiff::controllers::scheduler
