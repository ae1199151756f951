#pragma once

#include <functional>
#include <map>
#include <string>

#include "controllers/daemonset/placement.h"
#include "controllers/daemonset/summary.h"
#include "controllers/history/set_state.h"

namespace skiff::controllers {

// Keeps a node that refuses a pod from being sent new ones without pause. No object records it.
struct FailedDaemonBackOff {
  Time last_deletion;
  Duration delay{};
};
// By node.
using FailedDaemonBackOffs = std::map<std::string, FailedDaemonBackOff, std::less<>>;

// One step toward a pod of the latest template on each node that should run one, and a report on how things stand.
// `pods` holds all that the DaemonSet controls, and is brought up to date. Notes in `back_offs` the failed pods that it
// deletes.
Plan PlanDaemonSet(const SetState<apps::v1::DaemonSet>& state, DaemonSummary& pods, const DaemonFits& nodes,
                   FailedDaemonBackOffs& back_offs, Time now);

}  // namespace skiff::controllers
