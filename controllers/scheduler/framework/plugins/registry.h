#pragma once

#include "controllers/scheduler/framework/plugin.h"

// Each plugin has a file here, named as in Kubernetes.
namespace skiff::controllers::scheduler {

FilterPlugin NodeUnschedulableFilter;
FilterPlugin TaintTolerationFilter;
FilterPlugin NodeAffinityFilter;
FilterPlugin NodePortsFilter;
FilterPlugin NodeResourcesFilter;
FilterPlugin VolumeRestrictionsFilter;
FilterPlugin VolumeBindingFilter;
FilterPlugin PodTopologySpreadFilter;
FilterPlugin InterPodAffinityFilter;

ScorePlugin TaintTolerationScores;
ScorePlugin NodeAffinityScores;
ScorePlugin LeastAllocatedScores;
ScorePlugin BalancedAllocationScores;
ScorePlugin PodTopologySpreadScores;
ScorePlugin InterPodAffinityScores;

}  // namespace skiff::controllers::scheduler
