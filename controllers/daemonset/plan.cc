#include "controllers/daemonset/plan.h"

#include <algorithm>
#include <chrono>
#include <optional>
#include <string_view>
#include <tuple>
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

constexpr char kTemplateGenerationLabel[] = "pod-template-generation";
constexpr size_t kMaxDaemonPodsPerPass = 500;

struct DaemonPod {
  const Object* object;
  std::string_view node;
  bool updated;
  bool available;
};

struct DaemonNode {
  std::string_view name;
  DaemonFit fit;
  std::span<const DaemonPod> pods;  // Oldest first.
  // The oldest of those that have neither ended nor been deleted.
  const DaemonPod* old_pod = nullptr;
  const DaemonPod* new_pod = nullptr;
};

class DaemonSetPass {
 public:
  DaemonSetPass(const SetState<DaemonSet>& state, const ControllerRevision& update, FailedDaemonBackOffs& back_offs,
                Time now)
      : state_(state), update_(update), back_offs_(back_offs), now_(now) {}

  Plan Run(std::span<const Object* const> pods, const DaemonFits& fits) && {
    GroupByNode(pods, fits);
    if (rolling_) {
      const apps::v1::RollingUpdateDaemonSet& limits = set_.spec().update_strategy().rolling_update();
      max_surge_ = api::ScaledValue(limits.max_surge(), desired_, api::Rounding::kUp);
      max_unavailable_ = std::max<int64_t>(api::ScaledValue(limits.max_unavailable(), desired_, api::Rounding::kUp), 1);
    }
    if (!state_.leaving) {
      DeletePodsWithoutNode(fits);
      for (const DaemonNode& node : nodes_) Manage(node);
      // An update counts on the nodes being in order, so it waits for a pass that finds them so.
      const bool may_update = rolling_ && deletions_.empty() && creations_.empty();
      if (may_update && max_surge_ > 0) UpdateBySurge();
      if (may_update && max_surge_ == 0) UpdateInPlace();
    }
    plan_.Then(std::move(deletions_));
    ThenCreatePods(plan_, std::move(creations_));
    return WithSetReport(std::move(plan_), state_, update_, CountNodes(), tally_, now_);
  }

 private:
  void GroupByNode(std::span<const Object* const> pods, const DaemonFits& fits) {
    for (const Object* pod : pods) {
      const std::string_view revision = RevisionLabelOf(*pod);
      // Either label will do, as on Kubernetes, so a revision that is lost and made again restarts nothing.
      const bool updated = (!hash_.empty() && revision == hash_) ||
                           (!generation_.empty() && pod->meta().Label(kTemplateGenerationLabel) == generation_);
      tally_.Add(*pod, revision, updated);
      if (pod->terminating && pod->pod.phase == Phase::kFinished) continue;
      pods_.push_back({pod, TargetNodeOf(*pod), updated, tally_.IsAvailable(pod->pod)});
    }
    // Timestamps count whole seconds, in which skiff can make several pods for a node.
    std::ranges::sort(pods_, {}, [](const DaemonPod& pod) {
      const Object& object = *pod.object;
      return std::tuple(pod.node, !object.pod.bound, object.created, !pod.available, !object.pod.ready, pod.updated,
                        object.name);
    });
    auto next = pods_.cbegin();
    for (const auto& [name, fit] : fits) {
      while (next != pods_.cend() && next->node < name) ++next;
      const auto first = next;
      while (next != pods_.cend() && next->node == name) ++next;
      nodes_.push_back({name, fit, std::span<const DaemonPod>(first, next)});
      desired_ += fit == DaemonFit::kShouldRun;
      for (const DaemonPod& pod : nodes_.back().pods) {
        const DaemonPod*& oldest = pod.updated ? nodes_.back().new_pod : nodes_.back().old_pod;
        if (oldest == nullptr && IsActivePod(*pod.object)) oldest = &pod;
      }
    }
  }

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
  void DeletePodsWithoutNode(const DaemonFits& fits) {
    for (const DaemonPod& pod : pods_) {
      if (pod.object->pod.bound || pod.object->terminating || pod.node.empty() || fits.contains(pod.node)) continue;
      DeletePod(pod, fmt::format("it waits for node {}, which is gone", pod.node));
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

  void DeleteEndedPod(const DaemonPod& pod) {
    const bool failed = api::wire::Dig(*pod.object->bytes, {core::v1::Pod::kStatusFieldNumber,
                                                            core::v1::PodStatus::kPhaseFieldNumber}) == "Failed";
    if (failed && !MayDeleteFailedPodOn(pod.node)) return;
    const std::string message = fmt::format("Pod {} on node {} has {}, and is replaced", pod.object->name, pod.node,
                                            failed ? "failed" : "succeeded");
    plan_.events.push_back(failed ? WarningEvent("FailedDaemonPod", message)
                                  : NormalEvent("SucceededDaemonPod", message));
    DeletePod(pod, fmt::format("it has ended, and node {} needs one that runs", pod.node));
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
        DeleteEndedPod(pod);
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
    int64_t unavailable = 0;
    for (const DaemonNode& node : nodes_) {
      if (node.fit != DaemonFit::kShouldRun && node.pods.empty()) continue;
      const DaemonPod* pod = node.new_pod != nullptr ? node.new_pod : node.old_pod;
      if (pod != nullptr && pod->available) continue;
      ++unavailable;
      if (pod != nullptr && !pod->updated) {
        DeletePod(*pod, fmt::format("it is neither available nor of revision {}", update_.revision()));
      }
    }
    for (const DaemonNode& node : nodes_) {
      if (unavailable >= max_unavailable_) return;
      if (node.old_pod == nullptr || !node.old_pod->available) continue;
      DeletePod(*node.old_pod, fmt::format("it is not of revision {}; maxUnavailable allows {} without a pod, {} are",
                                           update_.revision(), Count(max_unavailable_, "node"), unavailable));
      ++unavailable;
    }
  }

  // Starts the successors. Manage deletes each old pod once it has one that is available.
  void UpdateBySurge() {
    int64_t surging = 0;
    int64_t spare = -desired_;
    for (const DaemonNode& node : nodes_) {
      surging += node.old_pod != nullptr && node.new_pod != nullptr;
      for (const DaemonPod* pod : {node.old_pod, node.new_pod}) spare += pod != nullptr && pod->available;
    }
    for (const DaemonNode& node : nodes_) {
      if (node.old_pod == nullptr || node.new_pod != nullptr) continue;
      if (node.fit != DaemonFit::kShouldRun) {
        if (node.old_pod->available && spare-- <= 0) continue;
        DeletePod(*node.old_pod, fmt::format("it is not of revision {}, and a taint keeps a successor off node {}",
                                             update_.revision(), node.name));
      } else if (!node.old_pod->available) {
        CreatePod(node.name, fmt::format("the pod on node {} is neither available nor of revision {}", node.name,
                                         update_.revision()));
      } else if (surging < max_surge_) {
        CreatePod(node.name, fmt::format("node {} lacks revision {}; maxSurge allows {} with two pods, {} have",
                                         node.name, update_.revision(), Count(max_surge_, "node"), surging));
        ++surging;
      }
    }
  }

  // A node is judged by its oldest pod.
  SetReport<DaemonSet> CountNodes() const {
    int32_t scheduled = 0;
    int32_t misscheduled = 0;
    int32_t ready = 0;
    int32_t available = 0;
    int32_t updated = 0;
    for (const DaemonNode& node : nodes_) {
      if (node.pods.empty()) continue;
      if (node.fit != DaemonFit::kShouldRun) {
        ++misscheduled;
        continue;
      }
      ++scheduled;
      ready += node.pods.front().object->pod.ready;
      available += node.pods.front().available;
      updated += node.pods.front().updated;
    }
    SetReport<DaemonSet> report{.set = set_, .wanted = desired_};
    report.summary = fmt::format("{} of {} have a pod: {} up to date, {} ready, {} available; {} misscheduled",
                                 scheduled, Count(desired_, "node"), updated, ready, available, misscheduled);
    if (updated == desired_ && available == desired_) {
      report.stage = RolloutStage::kComplete;
    } else if (!rolling_) {
      report.stage = RolloutStage::kHeld;
    }
    apps::v1::DaemonSetStatus& status = *report.set.mutable_status();
    status.set_desired_number_scheduled(desired_);
    status.set_current_number_scheduled(scheduled);
    status.set_number_misscheduled(misscheduled);
    status.set_number_ready(ready);
    status.set_number_available(available);
    status.set_number_unavailable(desired_ - available);
    status.set_updated_number_scheduled(updated);
    return report;
  }

  const SetState<DaemonSet>& state_;
  const ControllerRevision& update_;
  FailedDaemonBackOffs& back_offs_;
  const Time now_;

  const DaemonSet& set_ = state_.set;
  const std::string_view hash_ = api::HashOf(update_);
  const std::string_view generation_ = api::ValueOf(set_.metadata().annotations(), api::kTemplateGenerationAnnotation);
  const bool rolling_ = set_.spec().update_strategy().type() != "OnDelete";

  PodTally tally_{set_.spec().min_ready_seconds(), now_};
  std::vector<DaemonPod> pods_;
  std::vector<DaemonNode> nodes_;
  int32_t desired_ = 0;
  int64_t max_surge_ = 0;
  int64_t max_unavailable_ = 0;
  std::vector<Action> deletions_;
  std::vector<Action> creations_;
  Plan plan_;
};

}  // namespace

Plan PlanDaemonSet(const SetState<DaemonSet>& state, std::span<const Object* const> pods, const DaemonFits& nodes,
                   FailedDaemonBackOffs& back_offs, Time now) {
  const ControllerRevision* update = FindUpdateRevision(state);
  if (std::optional<Plan> first = PlanUpdateRevision(state, update)) return *std::move(first);
  return DaemonSetPass(state, *update, back_offs, now).Run(pods, nodes);
}

}  // namespace skiff::controllers
