#include "controllers/scheduler/controller.h"

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "api/wire.h"
#include "client/token_bucket.h"
#include "controllers/scheduler/plan.h"
#include "controllers/scheduler/waiting_pods.h"
#include "proto/core/v1/namespace.pb.h"

namespace skiff::controllers {
namespace scheduler {
namespace {

std::string_view SpecField(const Object& pod, uint32_t number) { return api::wire::Find(SpecBytes(pod), number).bytes; }

std::string_view NominatedNodeOf(const Object& pod) {
  return api::wire::Dig(*pod.bytes,
                        {core::v1::Pod::kStatusFieldNumber, core::v1::PodStatus::kNominatedNodeNameFieldNumber});
}

bool AwaitsScheduling(const Object* pod) {
  return pod != nullptr && !pod->pod.bound && IsActivePod(*pod) &&
         SpecField(*pod, core::v1::PodSpec::kSchedulerNameFieldNumber) == "default-scheduler" &&
         SpecField(*pod, core::v1::PodSpec::kSchedulingGatesFieldNumber).empty();
}

bool HoldsRoom(const Object* pod) { return pod != nullptr && pod->pod.bound && pod->pod.phase != Phase::kFinished; }

// Most changes to a pod are to its status, and mean nothing here.
bool IsSameToScheduler(const Object& before, const Object& after) {
  return before.labels == after.labels && before.terminating == after.terminating && before.owners == after.owners &&
         (before.pod.phase == Phase::kFinished) == (after.pod.phase == Phase::kFinished) &&
         SpecBytes(before) == SpecBytes(after);
}

bool MayHaveBeenWritten(const Error& error) {
  return error.reason == Reason::kTimeout || error.reason == Reason::kServiceUnavailable ||
         error.reason == Reason::kInternalError || error.reason == Reason::kUnknown;
}

// Decisions are made one at a time, and each counts at once: the pod is assumed to be on its node while its binding is
// written, so many bindings can be under way and yet no node is overfilled.
class Scheduler final : public Controller {
 public:
  explicit Scheduler(const Context& context)
      : record_(context.record),
        awaits_claims_(Contains(context.options.controllers, "volumes")),
        state_(context.cache),
        active_(context.queue),
        waiting_(state_, active_) {}

  void Notice(const Delta& delta) override {
    const Object& object = delta.object();
    if (object.Is<core::v1::Pod>()) {
      NoticePod(delta);
    } else if (object.Is<core::v1::Node>()) {
      NoticeNode(delta);
    } else if (object.Is<core::v1::PersistentVolume>()) {
      NoticeVolume(delta);
    } else if (object.Is<core::v1::PersistentVolumeClaim>()) {
      waiting_.ClaimChanged(object.key().path);
    } else if (object.Is<storage::v1::StorageClass>()) {
      waiting_.StorageClassChanged();
    } else if (object.Is<core::v1::Namespace>()) {
      if (delta.before != nullptr && delta.before->labels != object.labels) waiting_.TopologyChanged();
    }
    active_.Offer();
  }

  Plan Reconcile(const Key& key, Time now) override {
    const Object* pod = state_.cache().Find(key);
    Plan plan = AwaitsScheduling(pod) && active_.Take(*pod) ? Attempt(*pod, now) : Plan();
    active_.Offer();
    return plan;
  }

 private:
  void NoticePod(const Delta& delta) {
    const Object& pod = delta.object();
    if (delta.before != nullptr && delta.after != nullptr && IsSameToScheduler(*delta.before, pod)) return;
    waiting_.Remove(pod);
    if (AwaitsScheduling(delta.after)) {
      const std::string_view nominated = delta.before == nullptr ? NominatedNodeOf(pod) : "";
      if (!nominated.empty()) Move(pod, PlacedPod{&pod, state_.InfoOf(pod), std::string(nominated), false, true});
      active_.Add(pod);
      return;
    }
    active_.Remove(pod);
    if (!HoldsRoom(delta.after)) return Move(pod, std::nullopt);
    Move(pod, PlacedPod{&pod, state_.InfoOf(pod), std::string(NodeNameOf(pod)), pod.terminating});
  }

  void NoticeNode(const Delta& delta) {
    const Object& object = delta.object();
    if (delta.after == nullptr) {
      state_.RemoveNode(object.name);
      waiting_.TopologyChanged();
      return waiting_.NodeChanged(object.name);
    }
    const NodeInfo* known = state_.FindNode(object.name);
    const auto before = known != nullptr ? std::optional(std::pair(known->ready, known->allocatable)) : std::nullopt;
    state_.SetNode(object.Decode<core::v1::Node>());
    const NodeInfo& node = *state_.FindNode(object.name);
    const bool regrouped = delta.before == nullptr
                               ? !node.pods.empty()
                               : delta.before->labels != object.labels || SpecBytes(*delta.before) != SpecBytes(object);
    if (regrouped) waiting_.TopologyChanged();
    if (regrouped || before != std::pair(node.ready, node.allocatable)) waiting_.NodeChanged(object.name);
  }

  void NoticeVolume(const Delta& delta) {
    const std::string_view name = delta.object().name;
    waiting_.ClaimChanged(state_.volumes().ClaimOf(name));
    state_.volumes().Notice(delta);
    waiting_.ClaimChanged(state_.volumes().ClaimOf(name));
    if (delta.after != nullptr && state_.volumes().ClaimOf(name).empty()) waiting_.VolumeFreed();
  }

  Plan Attempt(const Object& object, Time now) {
    const auto pod = object.Decode<core::v1::Pod>();
    const std::shared_ptr<const PodInfo> info = state_.InfoOf(object);
    const std::optional<PlacedPod> earlier = state_.RemovePod(object);
    IncomingPod incoming{pod, *info, ClaimsToWeigh(object)};
    if (earlier && !earlier->nominated) incoming.assumed_node = earlier->node;

    const Decision decision = earlier ? Schedule(incoming, state_, last_searched_) : Decide(object, incoming);
    if (decision.last_searched != nullptr) last_searched_ = decision.last_searched->name();
    Plan plan = PlanDecision(pod, decision, now);
    RecordPreemptions(pod, decision.preemption, now);

    std::optional<PlacedPod> placed;
    if (const NodeInfo* node = decision.node != nullptr ? decision.node : decision.preemption.node) {
      placed = PlacedPod{&object, info, node->name(), /*terminating=*/false, /*nominated=*/decision.node == nullptr};
      state_.AddPod(*placed);
    }
    for (const ClaimBinding& pending : decision.pending_claims) {
      if (pending.volume != nullptr) state_.volumes().Assume(*pending.volume, pending.claim);
    }
    Announce(earlier, placed);
    if (decision.node != nullptr) plan.on_failure = Unassume(object, incoming);
    if (decision.node == nullptr || !decision.pending_claims.empty()) {
      waiting_.Add(object, incoming, decision);
      return plan;
    }
    waiting_.Remove(object);
    // An Event for each of thousands of pods would cost as much as binding them.
    constexpr int kScheduledEventBurst = 100;
    if (scheduled_events_.Take(now, kScheduledEventBurst, std::chrono::milliseconds(100))) {
      plan.events.push_back(NormalEvent(
          "Scheduled", fmt::format("Successfully assigned {} to {}", object.key().path, decision.node->name())));
    }
    return plan;
  }

  // In a large cluster, demands that have been turned down are tried only on the nodes that have changed since. If
  // those have no new kind of objection, the earlier message stands, as it does for the pods that sleep on.
  Decision Decide(const Object& object, const IncomingPod& incoming) const {
    const auto prospects =
        state_.node_count() > kNodesAlwaysSearched ? waiting_.ProspectsOf(object, incoming) : std::nullopt;
    if (prospects) {
      Decision decision = ScheduleAmong(incoming, state_, prospects->nodes, last_searched_);
      if (decision.node != nullptr) return decision;
      if (decision.preemption.node == nullptr && (decision.blockers & ~prospects->blockers) == 0)
        return {.message = prospects->message, .blockers = prospects->blockers};
    }
    return Schedule(incoming, state_, last_searched_);
  }

  // Without the volumes controller it may be that nothing binds claims, so no pod waits for that.
  std::vector<PodClaim> ClaimsToWeigh(const Object& pod) const {
    using Claim = core::v1::PersistentVolumeClaim;
    std::vector<PodClaim> claims = ClaimsOfPod(pod);
    if (awaits_claims_) return claims;
    std::erase_if(claims, [&](const PodClaim& claim) {
      const Object* found = state_.cache().Find(KeyFor<Claim>(pod.namespace_name, claim.name));
      return found == nullptr || found->Decode<Claim>().status().phase() != "Bound";
    });
    return claims;
  }

  // After a refusal, others may have the room while the runner backs off. After a lost reply it stays taken until the
  // retry, for which the runner brings the cache up to date.
  std::function<Plan(const Action&, const Error&)> Unassume(const Object& object, const IncomingPod& incoming) {
    return [this, key = object.key(), claims = incoming.claims](const Action& failed, const Error& error) {
      for (const PodClaim& claim : claims) {
        if (state_.volumes().Forget(PathOf(key.namespace_name(), claim.name))) waiting_.VolumeFreed();
      }
      const Object* pod = state_.cache().Find(key);
      // The runner retries it. If it waited for its claims too, giving up its room would wake it without a pause.
      if (pod != nullptr) waiting_.Remove(*pod);
      if (AwaitsScheduling(pod) && !MayHaveBeenWritten(error) && !IsRace(error)) Move(*pod, std::nullopt);
      active_.Offer();
      Plan report;
      if (IsRace(error)) return report;
      const std::string_view what = failed.request.subresource == "binding" ? "the pod" : "the pod's volumes";
      report.events.push_back(WarningEvent("FailedScheduling", fmt::format("cannot bind {}: {}", what, error.message)));
      return report;
    };
  }

  void RecordPreemptions(const core::v1::Pod& pod, const Preemption& preemption, Time now) {
    for (const PlacedPod* victim : preemption.victims) {
      if (victim->terminating) continue;
      record_(
          client::ReferenceTo(victim->object->resource->type, victim->object->meta()),
          NormalEvent("Preempted", fmt::format("Preempted by pod {} on node {}", pod.metadata().uid(), victim->node)),
          now);
    }
  }

  void Move(const Object& pod, const std::optional<PlacedPod>& to) {
    if (const PlacedPod* placed = state_.FindPod(pod); placed != nullptr && *placed == to) return;
    const std::optional<PlacedPod> from = state_.RemovePod(pod);
    if (to) state_.AddPod(*to);
    Announce(from, to);
  }

  void Announce(const std::optional<PlacedPod>& from, const std::optional<PlacedPod>& to) {
    if (from == to) return;
    if (from) waiting_.PodLeft(*from);
    if (to) waiting_.PodArrived(*to);
  }

  const decltype(Context::record) record_;
  const bool awaits_claims_;
  ClusterState state_;
  ActiveQueue active_;
  WaitingPods waiting_;
  std::string last_searched_;  // So that every node gets its turn.
  client::TokenBucket scheduled_events_;
};

}  // namespace
}  // namespace scheduler

std::unique_ptr<Controller> MakeScheduler(const Context& context) {
  return std::make_unique<scheduler::Scheduler>(context);
}

}  // namespace skiff::controllers
