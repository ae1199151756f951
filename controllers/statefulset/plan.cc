#include "controllers/statefulset/plan.h"

#include <algorithm>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "api/rollout/controller_revisions.h"
#include "controllers/history/report.h"
#include "controllers/history/revisions.h"
#include "controllers/runner/pod_control.h"
#include "controllers/runner/replica_limit.h"

namespace skiff::controllers {
namespace {

using apps::v1::ControllerRevision;
using apps::v1::StatefulSet;

// So that a mistyped count can be corrected before it fills the memory.
constexpr size_t kMaxStatefulPodsPerPass = 500;

bool IsRunningAndReady(const Object& pod) { return pod.pod.phase == Phase::kRunning && pod.pod.ready; }

// The ordinals from `first_` up to `end_` are wanted. Pods with others are condemned, as Kubernetes says.
class StatefulSetPass {
 public:
  StatefulSetPass(const SetState<StatefulSet>& state, const ControllerRevision& update, const StatefulPods& pods,
                  std::span<const StatefulClaims* const> claims, Time now)
      : state_(state), update_(update), pods_(pods), claims_(claims), now_(now) {
    for (const ControllerRevision& revision : state.revisions) {
      if (revision.metadata().name() == set_.status().current_revision()) current_ = &revision;
    }
  }

  Plan Run(int64_t max_replicas) && {
    constexpr size_t kClaimBytes = 4 << 10;  // Roughly, with its volume and its Events.
    const std::optional<std::string> excess =
        ExceedsReplicaLimit(spec_.replicas(), spec_.ByteSizeLong() + claims_.size() * kClaimBytes, max_replicas);
    // Under OrderedReady, each step waits until the one before has nothing left to do or to wait for.
    if (!state_.leaving) {
      RepairWantedPods();
      if (!excess && FillOrdinals() && RemoveCondemnedPods() && rolling_) UpdateNextPod();
    }
    plan_.Then(std::move(claim_writes_));
    plan_.Then(std::move(pod_writes_));
    SetReport<StatefulSet> report = CountPods();
    ReportReplicaLimit(plan_, *report.set.mutable_status()->mutable_conditions(), excess, now_);
    return WithSetReport(std::move(plan_), state_, update_, std::move(report), tally_, now_);
  }

 private:
  bool IsWanted(int64_t ordinal) const { return first_ <= ordinal && ordinal < end_; }
  bool IsUpdated(const StatefulPod& pod) const { return pod.revision == update_.metadata().name(); }
  bool IsLeaving(const StatefulPod& pod) const { return pod.object->terminating || deleted_.contains(pod.object); }
  bool IsAvailable(const StatefulPod& pod) const {
    return pod.owned && IsRunningAndReady(*pod.object) && tally_.IsAvailable(pod.object->pod) && !IsLeaving(pod);
  }

  const Object* FindClaim(size_t template_index, int64_t ordinal) const {
    const auto found = claims_[template_index]->find(ordinal);
    return found == claims_[template_index]->end() ? nullptr : found->second;
  }

  void CreateMissingClaims(int64_t ordinal) {
    for (size_t i = 0; i < claims_.size(); ++i) {
      if (FindClaim(i, ordinal) != nullptr) continue;
      claim_writes_.push_back(CreateStatefulClaim(set_, spec_.volume_claim_templates(static_cast<int>(i)), ordinal));
    }
  }

  void RetainClaims(int64_t ordinal, const StatefulPod& pod) {
    for (size_t i = 0; i < claims_.size(); ++i) {
      const Object* claim = FindClaim(i, ordinal);
      if (claim == nullptr) continue;
      std::optional<Action> write = ApplyRetentionPolicy(set_, *claim, *pod.object, !IsWanted(ordinal));
      if (write) claim_writes_.push_back(*std::move(write));
    }
  }

  void RepairWantedPods() {
    for (const auto& [ordinal, pod] : pods_) {
      if (!pod.owned || !IsWanted(ordinal)) continue;
      RetainClaims(ordinal, pod);
      if (!IsActivePod(*pod.object)) continue;
      if (pod.object->pod.phase == Phase::kPending) CreateMissingClaims(ordinal);
      if (!pod.has_identity) pod_writes_.push_back(RestoreIdentityLabels(*pod.object, ordinal));
    }
  }

  // Without rollingUpdate, Kubernetes takes the count of old pods for the partition. The cure would delete a pod that
  // was made so before it could turn Ready.
  bool StaysAtCurrentRevision(int64_t ordinal) const {
    if (!rolling_ || current_ == &update_) return false;
    if (spec_.update_strategy().has_rolling_update() || cures_) return ordinal < partition_;
    return ordinal < first_ + set_.status().current_replicas();
  }

  bool AwaitsClaims(int64_t ordinal) {
    for (size_t i = 0; i < claims_.size(); ++i) {
      const Object* claim = FindClaim(i, ordinal);
      if (claim == nullptr) continue;
      if (claim->terminating) {
        plan_.events.push_back(WarningEvent("FailedCreate", fmt::format("Pod {} must wait: claim {} is being deleted",
                                                                        StatefulPodName(set_, ordinal), claim->name)));
      }
      if (IsClaimLeaving(set_, *claim, ordinal)) return true;
      if (HasConflictingController(set_, *claim)) {
        plan_.events.push_back(WarningEvent(
            "ConflictingController",
            fmt::format("Claim {} has another controller, so the retention policy is not applied to it", claim->name)));
      }
    }
    return false;
  }

  void CreatePod(int64_t ordinal) {
    if (AwaitsClaims(ordinal)) return;
    CreateMissingClaims(ordinal);
    const std::optional<core::v1::PodTemplateSpec> old =
        StaysAtCurrentRevision(ordinal) ? api::TemplateOf(*current_) : std::nullopt;
    const ControllerRevision& revision = old ? *current_ : update_;
    const core::v1::Pod pod = NewStatefulPod(set_, old ? *old : spec_.template_(), revision.metadata().name(), ordinal);
    pod_writes_.push_back(PodCreation(
        pod, fmt::format("wants {}, and ordinal {} has none{}: revision {}{}", Count(spec_.replicas(), "pod"), ordinal,
                         ordered_ && ordinal > first_ ? " while those before it are available" : "",
                         revision.revision(), old ? ", as it is below the partition" : "")));
  }

  void DeletePod(const StatefulPod& pod, std::string why) {
    deleted_.insert(pod.object);
    pod_writes_.push_back(PodDeletion(*pod.object, std::move(why)));
  }

  // For a pod that Kubernetes would wait for. If its template is at fault, then it waits for ever.
  bool DeleteIfStuck(int64_t ordinal, const StatefulPod& pod) {
    const bool below_partition = first_ <= ordinal && ordinal < partition_;
    if (!cures_ || below_partition || IsUpdated(pod) || IsRunningAndReady(*pod.object)) return false;
    deleted_.insert(pod.object);
    const std::string why = fmt::format("is neither Ready nor of revision {}", update_.revision());
    pod_writes_.push_back(
        DeleteUnlessChanged(*pod.object, fmt::format("it {}, and holds up the set", why))
            .WithEvent(WarningEvent("DiffersFromKubernetes",
                                    fmt::format("Deleted pod {}, which {}. On Kubernetes this StatefulSet would hang "
                                                "until the pod turns Ready or someone deletes it",
                                                pod.object->name, why))));
    plan_.events.push_back(*PodDeletion(*pod.object, why).event);
    return true;
  }

  // For a wanted ordinal whose pod is not available.
  void AttendTo(int64_t ordinal, const StatefulPod& pod) {
    if (pod.object->terminating) return;
    if (!pod.owned) {
      plan_.events.push_back(
          WarningEvent("FailedCreate", fmt::format("Pod {} exists, but is not this StatefulSet's", pod.object->name)));
    } else if (pod.object->pod.phase == Phase::kFinished) {
      DeletePod(pod, "it has ended, and a new pod needs its name");
    } else {
      DeleteIfStuck(ordinal, pod);
    }
  }

  // This and the next return whether the pass may go on.
  bool FillOrdinals() {
    size_t missing = 0;
    auto next = pods_.lower_bound(first_);
    for (int64_t ordinal = first_; ordinal < end_ && missing < kMaxStatefulPodsPerPass; ++ordinal) {
      if (next == pods_.end() || next->first != ordinal) {
        ++missing;
        CreatePod(ordinal);
      } else {
        const StatefulPod& pod = (next++)->second;
        if (IsAvailable(pod)) continue;
        AttendTo(ordinal, pod);
      }
      if (ordered_) return false;
    }
    return true;
  }

  bool RemoveCondemnedPods() {
    std::vector<const StatefulPods::value_type*> condemned;
    for (const auto& entry : pods_) {
      if (!entry.second.owned || IsWanted(entry.first)) continue;
      RetainClaims(entry.first, entry.second);
      condemned.push_back(&entry);
    }
    if (condemned.empty()) return true;
    const std::string why =
        spec_.replicas() == 0 ? "wants no pods" : fmt::format("wants only the ordinals {} to {}", first_, end_ - 1);
    if (!ordered_) {
      for (auto at = condemned.rbegin(); at != condemned.rend(); ++at) {
        if (!IsLeaving((*at)->second)) DeletePod((*at)->second, why);
      }
      return true;
    }
    const auto& [ordinal, highest] = *condemned.back();
    if (IsLeaving(highest)) return false;
    // One that is unavailable may go only if it is the only one.
    const auto unavailable = std::ranges::find_if(condemned, [&](const auto* c) { return !IsAvailable(c->second); });
    if (IsAvailable(highest) || *unavailable == condemned.back()) {
      DeletePod(highest, why + ", and this is the highest");
    } else if (!IsLeaving((*unavailable)->second) && !DeleteIfStuck(ordinal, highest)) {
      DeleteIfStuck((*unavailable)->first, (*unavailable)->second);
    }
    return false;
  }

  // The highest ordinal, from the partition up, that lacks an available pod of the update revision.
  std::optional<int64_t> NextOrdinalToUpdate() const {
    auto above = pods_.lower_bound(end_);
    for (int64_t ordinal = end_ - 1; ordinal >= partition_; --ordinal) {
      if (above == pods_.begin() || (--above)->first != ordinal) return ordinal;
      if (!IsUpdated(above->second) || !IsAvailable(above->second)) return ordinal;
    }
    return std::nullopt;
  }

  void UpdateNextPod() {
    const std::optional<int64_t> ordinal = NextOrdinalToUpdate();
    const auto found = ordinal ? pods_.find(*ordinal) : pods_.end();
    if (found == pods_.end()) return;
    const StatefulPod& pod = found->second;
    if (!pod.owned || IsUpdated(pod) || IsLeaving(pod)) return;
    DeletePod(pod, fmt::format("it is the highest that is not of revision {}{}", update_.revision(),
                               *ordinal + 1 < end_ ? ", and those above it are available" : ""));
  }

  SetReport<StatefulSet> CountPods() {
    int32_t total = 0;
    int32_t ready = 0;
    int32_t available = 0;
    int32_t current = 0;
    int32_t updated = 0;
    bool any_condemned = false;
    for (const auto& [ordinal, pod] : pods_) {
      if (!pod.owned) continue;
      tally_.Add(*pod.object, pod.revision, IsUpdated(pod));
      any_condemned |= !IsWanted(ordinal);
      ++total;
      ready += IsRunningAndReady(*pod.object);
      available += IsRunningAndReady(*pod.object) && tally_.IsAvailable(pod.object->pod);
      if (IsLeaving(pod)) continue;
      current += pod.revision == current_->metadata().name();
      updated += IsUpdated(pod);
    }
    const int32_t wanted = spec_.replicas();
    // Under OnDelete, Kubernetes never moves the current revision on.
    if (rolling_ && updated >= wanted && ready >= wanted) {
      current_ = &update_;
      current = updated;
    }
    tally_.Use(current_->metadata().name());

    SetReport<StatefulSet> report{.set = set_, .wanted = wanted};
    report.summary = fmt::format("{} of {} wanted: {} up to date, {} ready, {} available", Count(total, "pod"), wanted,
                                 updated, ready, available);
    if (!any_condemned && updated == wanted && available == wanted) {
      report.stage = RolloutStage::kComplete;
    } else if (!rolling_ || (partition_ > first_ && !NextOrdinalToUpdate())) {
      report.stage = RolloutStage::kHeld;
    }
    apps::v1::StatefulSetStatus& status = *report.set.mutable_status();
    status.set_replicas(total);
    status.set_ready_replicas(ready);
    status.set_available_replicas(available);
    status.set_current_replicas(current);
    status.set_updated_replicas(updated);
    status.set_current_revision(current_->metadata().name());
    status.set_update_revision(update_.metadata().name());
    status.set_collision_count(status.collision_count());  // Shown even if it is 0.
    return report;
  }

  const SetState<StatefulSet>& state_;
  const ControllerRevision& update_;
  const StatefulPods& pods_;
  const std::span<const StatefulClaims* const> claims_;
  const Time now_;

  const StatefulSet& set_ = state_.set;
  const apps::v1::StatefulSetSpec& spec_ = set_.spec();
  const int64_t first_ = spec_.ordinals().start();
  const int64_t end_ = first_ + spec_.replicas();
  // As an ordinal. The field counts from the first.
  const int64_t partition_ = first_ + spec_.update_strategy().rolling_update().partition();
  const bool ordered_ = spec_.pod_management_policy() != "Parallel";
  const bool rolling_ = spec_.update_strategy().type() != "OnDelete";
  const bool cures_ = state_.fixes && ordered_ && rolling_;

  const ControllerRevision* current_ = &update_;  // The revision that the rollout started from.
  PodTally tally_{spec_.min_ready_seconds(), now_};
  std::set<const Object*> deleted_;
  std::vector<Action> claim_writes_;  // These go first: a pod needs its claims, and they their owner before it goes.
  std::vector<Action> pod_writes_;
  Plan plan_;
};

}  // namespace

Plan PlanStatefulSet(const SetState<StatefulSet>& state, const StatefulPods& pods,
                     std::span<const StatefulClaims* const> claims, Time now, int64_t max_replicas) {
  const ControllerRevision* update = FindUpdateRevision(state);
  if (std::optional<Plan> first = PlanUpdateRevision(state, update)) return *std::move(first);
  return StatefulSetPass(state, *update, pods, claims, now).Run(max_replicas);
}

}  // namespace skiff::controllers
