#include "controllers/scheduler/plan.h"

#include <utility>

#include "api/conditions.h"

namespace skiff::controllers::scheduler {
namespace {

Plan PlanPodBinding(const core::v1::Pod& pod, const std::string& node) {
  core::v1::Binding binding;
  binding.mutable_metadata()->set_namespace_(pod.metadata().namespace_());
  binding.mutable_metadata()->set_name(pod.metadata().name());
  binding.mutable_metadata()->set_uid(pod.metadata().uid());
  binding.mutable_target()->set_kind("Node");
  binding.mutable_target()->set_name(node);
  Plan plan = PlanOf({{.verb = client::Verb::kCreate,
                       .resource = api::ResourceOf<core::v1::Pod>().id,
                       .namespace_name = pod.metadata().namespace_(),
                       .name = pod.metadata().name(),
                       .subresource = "binding",
                       .body = binding.SerializeAsString(),
                       .reason = fmt::format("the pod has no node, and {} fits best", node)}});
  if (!pod.spec().resource_claims().empty()) {
    plan.events.push_back(WarningEvent("DemandIgnored", "skiff's scheduler does not allocate resourceClaims"));
  }
  return plan;
}

// The volumes controller, or Kubernetes' own, does the rest.
Plan PlanClaimBindings(const core::v1::Pod& pod, const Decision& decision) {
  std::vector<Action> writes;
  for (const ClaimBinding& pending : decision.pending_claims) {
    if (pending.volume != nullptr) {
      if (!pending.volume->spec().claim_ref().uid().empty()) continue;
      writes.push_back(BindVolumeToClaim(*pending.volume, pending.claim));
    } else if (api::ValueOf(pending.claim.metadata().annotations(), kSelectedNodeAnnotation).empty()) {
      core::v1::PersistentVolumeClaim claim = pending.claim;
      (*claim.mutable_metadata()->mutable_annotations())[kSelectedNodeAnnotation] = decision.node->name();
      writes.push_back(Update(
          claim, fmt::format("its first consumer, {}, is to run on {}", pod.metadata().name(), decision.node->name())));
    }
  }
  Plan plan;
  plan.Then(std::move(writes));
  return plan;
}

// Each victim is told why before it is deleted.
void PlanPreemption(const core::v1::Pod& pod, const Preemption& preemption, Time now, Plan& plan) {
  const std::string why = fmt::format("the pod {}/{} has a higher priority, and needs the room on {}",
                                      pod.metadata().namespace_(), pod.metadata().name(), preemption.node->name());
  std::vector<Action> marks;
  std::vector<Action> deletions;
  for (const PlacedPod* placed : preemption.victims) {
    if (placed->terminating) continue;
    auto victim = placed->object->Decode<core::v1::Pod>();
    api::SetCondition(*victim.mutable_status()->mutable_conditions(),
                      {"DisruptionTarget", "True", "PreemptionByScheduler",
                       "default-scheduler: preempting to accommodate a higher priority pod"},
                      now);
    marks.push_back(UpdateStatus(victim, why));
    deletions.push_back(Delete(*placed->object, why));
  }
  plan.Then(std::move(marks));
  plan.Then(std::move(deletions));
}

Plan PlanUnschedulable(const core::v1::Pod& pod, const Decision& decision, Time now) {
  const std::string nominated = decision.preemption.node != nullptr ? decision.preemption.node->name() : "";
  const core::v1::PodCondition* reported = api::FindCondition(pod.status().conditions(), "PodScheduled");
  Plan plan;
  if (reported == nullptr || reported->message() != decision.message ||
      pod.status().nominated_node_name() != nominated) {
    core::v1::Pod updated = pod;
    api::SetCondition(*updated.mutable_status()->mutable_conditions(),
                      {"PodScheduled", "False", "Unschedulable", decision.message}, now)
        .set_observed_generation(pod.metadata().generation());
    updated.mutable_status()->set_nominated_node_name(nominated);
    plan.Then(UpdateStatus(updated, decision.message).WithEvent(WarningEvent("FailedScheduling", decision.message)));
  }
  if (decision.preemption.node != nullptr) PlanPreemption(pod, decision.preemption, now, plan);
  return plan;
}

}  // namespace

Plan PlanDecision(const core::v1::Pod& pod, const Decision& decision, Time now) {
  if (decision.node == nullptr) return PlanUnschedulable(pod, decision, now);
  if (!decision.pending_claims.empty()) return PlanClaimBindings(pod, decision);
  return PlanPodBinding(pod, decision.node->name());
}

}  // namespace skiff::controllers::scheduler
