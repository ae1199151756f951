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

// The ordinals from `first_` up to `end_` are wanted. Pods with others are condemned, as Kubernetes says.
class StatefulSetPass {
 public:
  StatefulSetPass(const SetState<StatefulSet>& state, const ControllerRevision& update, const StatefulPods& pods,
                  std::span<const StatefulClaims* const> claims, const StatefulSummary::Totals& totals, Time now)
      : state_(state), update_(update), pods_(pods), claims_(claims), totals_(totals), now_(now) {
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
  bool IsLeaving(const StatefulPod& pod) const { return pod.object->terminating || deleted_.contains(&pod); }

  // Those that are not wanted.
  std::vector<int64_t> CondemnedAmong(const std::set<int64_t>& ordinals) const {
    std::vector<int64_t> condemned(ordinals.begin(), ordinals.lower_bound(first_));
    condemned.insert(condemned.end(), ordinals.lower_bound(end_), ordinals.end());
    return condemned;
  }
  std::optional<int64_t> LowestCondemnedAmong(const std::set<int64_t>& ordinals) const {
    const auto lowest = ordinals.empty() || *ordinals.begin() < first_ ? ordinals.begin() : ordinals.lower_bound(end_);
    return lowest == ordinals.end() ? std::nullopt : std::optional(*lowest);
  }
  std::optional<int64_t> HighestCondemned() const {
    const std::set<int64_t>& owned = totals_.owned;
    const auto above = owned.empty() || *owned.rbegin() >= end_ ? owned.end() : owned.lower_bound(first_);
    return above == owned.begin() ? std::nullopt : std::optional(*std::prev(above));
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
    for (const int64_t ordinal : totals_.in_disrepair) {
      if (!IsWanted(ordinal)) continue;
      const StatefulPod& pod = pods_.at(ordinal);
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
    deleted_.insert(&pod);
    pod_writes_.push_back(PodDeletion(*pod.object, std::move(why)));
  }

  // For a pod that Kubernetes would wait for. If its template is at fault, then it waits for ever.
  bool DeleteIfStuck(int64_t ordinal, const StatefulPod& pod) {
    const bool below_partition = first_ <= ordinal && ordinal < partition_;
    if (!cures_ || below_partition || IsUpdated(pod) || IsRunningAndReady(*pod.object)) return false;
    deleted_.insert(&pod);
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
    for (int64_t ordinal = totals_.settled.FirstAbsentFrom(first_); ordinal < end_ && missing < kMaxStatefulPodsPerPass;
         ordinal = totals_.settled.FirstAbsentFrom(ordinal + 1)) {
      if (const auto found = pods_.find(ordinal); found != pods_.end()) {
        AttendTo(ordinal, found->second);
      } else {
        ++missing;
        CreatePod(ordinal);
      }
      if (ordered_) return false;
    }
    return true;
  }

  bool RemoveCondemnedPods() {
    const std::optional<int64_t> ordinal = HighestCondemned();
    if (!ordinal) return true;
    for (const int64_t each : CondemnedAmong(totals_.in_disrepair)) RetainClaims(each, pods_.at(each));
    const std::string why =
        spec_.replicas() == 0 ? "wants no pods" : fmt::format("wants only the ordinals {} to {}", first_, end_ - 1);
    if (!ordered_) {
      const std::vector<int64_t> staying = CondemnedAmong(totals_.staying);
      for (auto at = staying.rbegin(); at != staying.rend(); ++at) DeletePod(pods_.at(*at), why);
      return true;
    }
    const StatefulPod& highest = pods_.at(*ordinal);
    if (IsLeaving(highest)) return false;
    // One that is unavailable may go only if it is the only one.
    const std::optional<int64_t> unavailable = LowestCondemnedAmong(totals_.unavailable);
    if (!totals_.unavailable.contains(*ordinal) || unavailable == ordinal) {
      DeletePod(highest, why + ", and this is the highest");
    } else if (!IsLeaving(pods_.at(*unavailable)) && !DeleteIfStuck(*ordinal, highest)) {
      DeleteIfStuck(*unavailable, pods_.at(*unavailable));
    }
    return false;
  }

  // The highest ordinal, from the partition up, that lacks an available pod of the update revision.
  std::optional<int64_t> NextOrdinalToUpdate() const {
    const int64_t ordinal = totals_.done.LastAbsentUpTo(end_ - 1);
    return ordinal >= partition_ ? std::optional(ordinal) : std::nullopt;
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

  // Without those that this pass deletes.
  int32_t StayingAt(const ControllerRevision& revision) const {
    const std::string& name = revision.metadata().name();
    const auto staying = totals_.staying_by_revision.find(name);
    if (staying == totals_.staying_by_revision.end()) return 0;
    return staying->second - static_cast<int32_t>(std::ranges::count(deleted_, name, &StatefulPod::revision));
  }

  SetReport<StatefulSet> CountPods() {
    const auto total = static_cast<int32_t>(totals_.owned.size());
    const int32_t ready = totals_.ready;
    const int32_t available = totals_.available;
    int32_t current = StayingAt(*current_);
    const int32_t updated = StayingAt(update_);
    const int32_t wanted = spec_.replicas();
    // Under OnDelete, Kubernetes never moves the current revision on.
    if (rolling_ && updated >= wanted && ready >= wanted) {
      current_ = &update_;
      current = updated;
    }
    tally_.revisions_in_use.insert(current_->metadata().name());

    SetReport<StatefulSet> report{.set = set_, .wanted = wanted};
    report.summary = fmt::format("{} of {} wanted: {} up to date, {} ready, {} available", Count(total, "pod"), wanted,
                                 updated, ready, available);
    if (!HighestCondemned() && updated == wanted && available == wanted) {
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
  const StatefulSummary::Totals& totals_;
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
  PodTally tally_ = totals_.tally.Total();
  std::set<const StatefulPod*> deleted_;
  std::vector<Action> claim_writes_;  // These go first: a pod needs its claims, and they their owner before it goes.
  std::vector<Action> pod_writes_;
  Plan plan_;
};

}  // namespace

Plan PlanStatefulSet(const SetState<StatefulSet>& state, const StatefulPods& pods,
                     std::span<const StatefulClaims* const> claims, StatefulSummary& summary, Time now,
                     int64_t max_replicas) {
  const ControllerRevision* update = FindUpdateRevision(state);
  if (std::optional<Plan> first = PlanUpdateRevision(state, update)) return *std::move(first);
  const StatefulSummary::Totals& totals = summary.Refresh(state.set, update->metadata().name(), pods, claims, now);
  return StatefulSetPass(state, *update, pods, claims, totals, now).Run(max_replicas);
}

}  // namespace skiff::controllers
