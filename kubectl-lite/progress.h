#pragma once

#include <string>
#include <vector>

#include "client/rollback.h"
#include "kubectl-lite/targets.h"

// How far a rollout has come, and what holds it up.
namespace skiff::lite {

struct RevisionProgress {
  int64_t number = 0;
  bool current = false;
  int32_t wanted = 0;
  int32_t pods = 0;
  int32_t available = 0;  // For a StatefulSet or DaemonSet, whose status does not count by revision: those ready.
  std::string images;
};

struct Obstacle {
  std::string text;
  bool passing = false;  // A healthy rollout has it too, for a moment.
};

struct Progress {
  enum class State { kRolling, kDone, kFailed };

  State state = State::kRolling;
  std::string summary;                      // In kubectl's words.
  std::vector<RevisionProgress> revisions;  // The current one and those that have pods, newest first.
  std::vector<Obstacle> obstacles;
};

// Passes over pods that are not the rollout's.
Progress AssessRollout(const client::Rollout& rollout, const std::vector<core::v1::Pod>& pods);

// For a StatefulSet or DaemonSet and its own pods. An error under OnDelete, where there is no rollout to follow.
Result<Progress> AssessSetRollout(const api::ResourceId& resource, const client::WorkloadHistory& set,
                                  const std::vector<core::v1::Pod>& pods);
// How many of a set's pods are of the revision.
RevisionProgress CountSetPods(const api::Revision& revision, const std::vector<core::v1::Pod>& pods);

// "revision 2  ███░░··  1/3 available  app:2"
std::vector<std::string> ProgressBars(const Progress& progress);

std::string ImagesOf(const core::v1::PodTemplateSpec& pod_template);
bool IsDeployment(const Object& object);
// That it is a Deployment, StatefulSet or DaemonSet.
Result<> RequireRevisions(const Object& object);

}  // namespace skiff::lite
