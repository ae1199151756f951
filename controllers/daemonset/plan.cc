#include "controllers/daemonset/plan.h"

#include <algorithm>
#include <chrono>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "api/int_or_percent.h"
#include "api/rollout/controller_revisions.h"
#include "api/wire.h"
#include "controllers/history/report.h"
#include "controllers/history/revisions.h"
#include "controllers/runner/pod_control.h"

namespace skiff::controllers {
namespace {

using apps::v1::ControllerRevision;
using apps::v1::DaemonSet;

constexpr size_t kMaxDaemonPodsPerPass = 500;

void TakeFirstNodes(const DaemonNodes& from, int64_t count, DaemonNodes& into) {
  for (auto at = from.begin(); at != from.end() && count > 0; --count) into.insert(*at++);
}

class DaemonSetPass {
 public:
  DaemonSetPass(const SetState<DaemonSet>& state, const ControllerRevision& update, const DaemonSummary::Totals& nodes,
                FailedDaemonBackOffs& back_offs, Time now)
      : state_(state), update_(update), nodes_(nodes), back_offs_(back_offs), now_(now) {}

  Plan Run() && {
    if (rolling_) {
      const apps::v1::RollingUpdateDaemonSet& limits = set_.spec().update_strategy().rolling_update();
      max_surge_ = api::ScaledValue(limits.max_surge(), desired_, api::Rounding::kUp);
      max_unavailable_ = std::max<int64_t>(api::ScaledValue(limits.max_unavailable(), desired_, api::Rounding::kUp), 1);
    }
    if (!state_.leaving) {
      for (const auto& [name, node] : nodes_.gone) DeletePodsWithoutNode(*node);
      for (const auto& [name, node] : max_surge_ > 0 ? nodes_.untidy_by_surge : nodes_.untidy_in_place) Manage(*node);
      // An update counts on the nodes being in order, so it waits for a pass that finds them so.
      const bool may_update = rolling_ && deletions_.empty() && creations_.empty();
      if (may_update && max_surge_ > 0) UpdateBySurge();
      if (may_update && max_surge_ == 0) UpdateInPlace();
    }
    plan_.Then(std::move(deletions_));
    ThenCreatePods(plan_, std::move(creations_));
    return WithSetReport(std::move(plan_), state_, update_, CountNodes(), nodes_.tally.Total(), now_);
  }

 private:
  void CreatePod(std::string_view node, std::string why) {
    if (creations_.size() == kMaxDaemonPodsPerPass) return;
    core::v1::Pod pod = PodFromTemplate(set_.spec().template_(), set_);
    api::StringMap& labels = *pod.mutable_metadata()->mutable_labels();
    labels[api::kControllerRevisionHashLabel] = std::string(hash_);
    if (!generation_.empty()) labels[kTemplateGenerationLabel] = std::string(generation_);
    AddDaemonTolerations(*pod.mutable_spec());
    PinToNode(*pod.mutable_spec(), node);
    creations_.push_back(PodCreation(pod, std::move(why)));
  }

  // A pod that is given up as unavailable is spared if it has changed, since it may have turned Ready.
  void DeletePod(const DaemonPod& pod, std::string why) {
    Action deletion = PodDeletion(*pod.object, why);
    if (!pod.available) deletion.request = DeleteUnlessChanged(*pod.object, std::move(why)).request;
    deletions_.push_back(std::move(deletion));
  }

  // Those that are bound are node-lifecycle's to remove.
  void DeletePodsWithoutNode(const DaemonNode& node) {
    for (const DaemonPod& pod : node.pods) {
      if (WaitsForNode(*pod.object)) DeletePod(pod, fmt::format("it waits for node {}, which is gone", node.name));
    }
  }

  // The first failure on a node is acted on at once. Then the wait doubles from a second, until a long calm resets it.
  bool MayDeleteFailedPodOn(std::string_view node) {
    constexpr Duration kFirstDelay = std::chrono::seconds(1);
    constexpr Duration kMaxDelay = std::chrono::minutes(15);
    FailedDaemonBackOff& back_off = back_offs_[std::string(node)];
    if (const Time due = back_off.last_deletion + back_off.delay; now_ < due) {
      plan_.again_at = std::min(due, plan_.again_at.value_or(due));
      return false;
    }
    const bool calm = now_ - back_off.last_deletion > 2 * kMaxDelay;
    back_off = {now_, calm ? kFirstDelay : std::min(2 * back_off.delay, kMaxDelay)};
    return true;
  }

  void DeleteEndedPod(const DaemonPod& pod, std::string_view node) {
    const bool failed = api::wire::Dig(*pod.object->bytes, {core::v1::Pod::kStatusFieldNumber,
                                                            core::v1::PodStatus::kPhaseFieldNumber}) == "Failed";
    if (failed && !MayDeleteFailedPodOn(node)) return;
    const std::string message = fmt::format("Pod {} on node {} has {}, and is replaced", pod.object->name, node,
                                            failed ? "failed" : "succeeded");
    plan_.events.push_back(failed ? WarningEvent("FailedDaemonPod", message)
                                  : NormalEvent("SucceededDaemonPod", message));
    DeletePod(pod, fmt::format("it has ended, and node {} needs one that runs", node));
  }

  // Leaves the node with the one pod that it should have, or with an old one and its successor during a surge.
  void Manage(const DaemonNode& node) {
    const DaemonPod* oldest = nullptr;
    for (const DaemonPod& pod : node.pods) {
      if (pod.object->terminating) continue;
      if (node.fit == DaemonFit::kNone) {
        DeletePod(pod,
                  fmt::format("node {} is not selected, or has a NoExecute taint that is not tolerated", node.name));
      } else if (pod.object->pod.phase == Phase::kFinished) {
        DeleteEndedPod(pod, node.name);
      } else if (oldest == nullptr) {
        oldest = &pod;
      } else if (max_surge_ == 0 || (&pod != node.old_pod && &pod != node.new_pod)) {
        DeletePod(pod, fmt::format("node {} has an older pod", node.name));
      }
    }
    if (node.fit == DaemonFit::kShouldRun && (max_surge_ > 0 ? oldest == nullptr : node.pods.empty())) {
      CreatePod(node.name,
                fmt::format("node {} should run a pod, and has none: revision {}", node.name, update_.revision()));
    }
    if (max_surge_ == 0 || node.fit == DaemonFit::kNone || node.old_pod == nullptr || node.new_pod == nullptr) return;
    if (node.new_pod->available) {
      DeletePod(*node.old_pod, fmt::format("its successor on node {} is available", node.name));
    } else if (!node.old_pod->object->pod.ready) {
      DeletePod(*node.old_pod, fmt::format("it is not ready, and has a successor on node {}", node.name));
    }
  }

  // With maxUnavailable 2 and one node whose new pod is still starting, one available old pod goes. Old pods that are
  // unavailable cost nothing more, so they all go.
  void UpdateInPlace() {
    for (const auto& [name, node] : nodes_.old_unavailable)
      DeletePod(*node->old_pod, fmt::format("it is neither available nor of revision {}", update_.revision()));
    int64_t unavailable = nodes_.counts.unavailable;
    for (const auto& [name, node] : nodes_.old_available) {
      if (unavailable >= max_unavailable_) return;
      DeletePod(*node->old_pod, fmt::format("it is not of revision {}; maxUnavailable allows {} without a pod, {} are",
                                            update_.revision(), Count(max_unavailable_, "node"), unavailable));
      ++unavailable;
    }
  }

  // Starts the successors. Manage deletes each old pod once it has one that is available.
  void UpdateBySurge() {
    int64_t surging = nodes_.counts.surging;
    DaemonNodes chosen = nodes_.old_unavailable;
    TakeFirstNodes(nodes_.old_available_should_run, max_surge_ - surging, chosen);
    TakeFirstNodes(nodes_.old_available_elsewhere, nodes_.counts.available_pods - desired_, chosen);
    for (const auto& entry : chosen) {
      const DaemonNode& node = *entry.second;
      if (node.fit != DaemonFit::kShouldRun) {
        DeletePod(*node.old_pod, fmt::format("it is not of revision {}, and a taint keeps a successor off node {}",
                                             update_.revision(), node.name));
      } else if (!node.old_pod->available) {
        CreatePod(node.name, fmt::format("the pod on node {} is neither available nor of revision {}", node.name,
                                         update_.revision()));
      } else {
        CreatePod(node.name, fmt::format("node {} lacks revision {}; maxSurge allows {} with two pods, {} have",
                                         node.name, update_.revision(), Count(max_surge_, "node"), surging));
        ++surging;
      }
    }
  }

  SetReport<DaemonSet> CountNodes() const {
    const DaemonSummary::Counts& counts = nodes_.counts;
    SetReport<DaemonSet> report{.set = set_, .wanted = desired_};
    report.summary =
        fmt::format("{} of {} have a pod: {} up to date, {} ready, {} available; {} misscheduled", counts.scheduled,
                    Count(desired_, "node"), counts.updated, counts.ready, counts.available, counts.misscheduled);
    if (counts.updated == desired_ && counts.available == desired_) {
      report.stage = RolloutStage::kComplete;
    } else if (!rolling_) {
      report.stage = RolloutStage::kHeld;
    }
    apps::v1::DaemonSetStatus& status = *report.set.mutable_status();
    status.set_desired_number_scheduled(desired_);
    status.set_current_number_scheduled(counts.scheduled);
    status.set_number_misscheduled(counts.misscheduled);
    status.set_number_ready(counts.ready);
    status.set_number_available(counts.available);
    status.set_number_unavailable(desired_ - counts.available);
    status.set_updated_number_scheduled(counts.updated);
    return report;
  }

  const SetState<DaemonSet>& state_;
  const ControllerRevision& update_;
  const DaemonSummary::Totals& nodes_;
  FailedDaemonBackOffs& back_offs_;
  const Time now_;

  const DaemonSet& set_ = state_.set;
  const std::string_view hash_ = api::HashOf(update_);
  const std::string_view generation_ = api::ValueOf(set_.metadata().annotations(), api::kTemplateGenerationAnnotation);
  const bool rolling_ = set_.spec().update_strategy().type() != "OnDelete";
  const int32_t desired_ = nodes_.counts.desired;

  int64_t max_surge_ = 0;
  int64_t max_unavailable_ = 0;
  std::vector<Action> deletions_;
  std::vector<Action> creations_;
  Plan plan_;
};

}  // namespace

Plan PlanDaemonSet(const SetState<DaemonSet>& state, DaemonSummary& pods, const DaemonFits& nodes,
                   FailedDaemonBackOffs& back_offs, Time now) {
  const ControllerRevision* update = FindUpdateRevision(state);
  if (std::optional<Plan> first = PlanUpdateRevision(state, update)) return *std::move(first);
  return DaemonSetPass(state, *update, pods.Refresh(state.set, api::HashOf(*update), nodes, now), back_offs, now).Run();
}

}  // namespace skiff::controllers
