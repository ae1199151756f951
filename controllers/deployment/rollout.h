#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "api/rollout/revisions.h"
#include "controllers/deployment/plan.h"

// The parts of PlanDeployment. They edit a draft of the Deployment's ReplicaSets, and say why; whatever they have
// touched then becomes one write.
namespace skiff::controllers {

struct DraftSet {
  apps::v1::ReplicaSet set;
  int32_t found_size = 0;
  std::vector<std::string> reasons;  // Empty if it needs no write.

  const std::string& name() const { return set.metadata().name(); }
  bool is_new() const { return set.metadata().uid().empty(); }
  int64_t size() const { return set.spec().replicas(); }
  // Pods that are about to be deleted do not count.
  int64_t available() const { return std::min<int64_t>(set.status().available_replicas(), size()); }
  int64_t revision() const { return api::RevisionOf(set.metadata()); }
  std::string_view Annotation(std::string_view key) const { return api::ValueOf(set.metadata().annotations(), key); }
  // Whether that changed anything.
  bool Annotate(const std::string& key, const std::string& value);
};

// How far a rollout may stray from the wanted number of pods.
struct RolloutBounds {
  int64_t surge = 0;
  int64_t unavailable = 0;
};

RolloutBounds BoundsOf(const apps::v1::DeploymentSpec& spec);

struct Rollout {
  Rollout(DeploymentState found, Time time);
  Rollout(const Rollout&) = delete;

  const apps::v1::DeploymentSpec& spec() const { return deployment.spec(); }
  int64_t wanted() const { return spec().replicas(); }
  bool rolling() const { return spec().strategy().type() != "Recreate"; }
  int64_t TotalSize() const;
  // Oldest first.
  std::vector<DraftSet*> OldSets();
  std::vector<DraftSet*> ActiveSets();
  // Also records on the ReplicaSet what size of Deployment that was for.
  void Resize(DraftSet& draft, int64_t size, std::string_view why) const;

  const DeploymentState state;
  const Time now;
  const RolloutBounds bounds;
  apps::v1::Deployment deployment;  // Only its status and its revision annotation may be edited.
  std::deque<DraftSet> sets;        // Oldest first.
  DraftSet* current = nullptr;      // Null if no ReplicaSet has the Deployment's template.
};

// revisions.cc
// Gives the current ReplicaSet, if there is one, the highest revision and the Deployment's annotations.
void NumberCurrentSet(Rollout& rollout);
// Drafts an empty ReplicaSet for the Deployment's template. If its name is taken, counts a collision instead.
bool DraftCurrentSet(Rollout& rollout);
// The annotations that the fixes need on the current ReplicaSet. Needs the new status.
void AnnotateForFixes(Rollout& rollout);
void SaveLastHealthy(const Rollout& rollout, Plan& plan);
void TrimHistory(Rollout& rollout, Plan& plan);

// strategies.cc
void StepRollingUpdate(Rollout& rollout);
void StepRecreate(Rollout& rollout);

// scaling.cc
// Whether spec.replicas has changed since the ReplicaSets were sized.
bool WasScaled(Rollout& rollout);
void SpreadReplicas(Rollout& rollout);

// status.cc
void SetProgress(Rollout& rollout, std::string_view status, std::string_view reason, std::string message);
std::string_view ProgressReason(const apps::v1::Deployment& deployment);
void ReportPause(Rollout& rollout);
void CountReplicas(Rollout& rollout);
// These need the counts.
void ReportProgress(Rollout& rollout);
bool IsComplete(const Rollout& rollout);
// When the Deployment will miss its progress deadline, if it is on the way to one.
std::optional<Time> ProgressDeadline(const apps::v1::Deployment& deployment);

// rollback.cc
Plan PlanRequestedRollback(const DeploymentState& state);
bool WantsAutoRollback(const DeploymentState& state);
// Nothing unless one is asked for, due and possible.
std::optional<Plan> PlanAutoRollback(const Rollout& rollout);

}  // namespace skiff::controllers
