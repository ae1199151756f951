#include "api/codec.h"
#include "api/rollout/controller_revisions.h"
#include "api/rollout/workloads.h"
#include "apiserver/admission/plugins.h"

namespace skiff::apiserver {
namespace {

void DropBookkeeping(meta::v1::ObjectMeta& metadata) {
  api::StringMap& annotations = *metadata.mutable_annotations();
  for (auto at = annotations.begin(); at != annotations.end();) {
    at = api::IsBookkeeping(at->first) ? annotations.erase(at) : std::next(at);
  }
}

// Only the deployment controller sizes the ReplicaSets that it owns.
void WarnOfRevertedScaling(const Change& change, const apps::v1::ReplicaSet& set) {
  const meta::v1::OwnerReference* owner = api::ControllerOf(set.metadata());
  if (owner == nullptr || owner->kind() != "Deployment" || owner->api_version() != "apps/v1") return;
  if (change.call.user.name == "system:serviceaccount:kube-system:deployment-controller") return;
  const Bytes stored =
      change.registry.Read(api::ResourceOf<apps::v1::Deployment>(), set.metadata().namespace_(), owner->name());
  if (!stored) return;
  const meta::v1::ObjectMeta deployment = api::MetaView(*stored).Decode();
  if (deployment.uid() != owner->uid() || deployment.has_deletion_timestamp() || !api::FixesApply(deployment)) return;
  change.call.Warn(
      fmt::format("this ReplicaSet belongs to Deployment {0}, which will revert its size; scale deployment/{0} instead",
                  owner->name()));
}

void WarnOfUnusableDeadline(const Change& change, const meta::v1::ObjectMeta& workload) {
  if (!change.call.request.subresource.empty() || !api::FixesApply(workload)) return;
  const bool has_deadline = workload.annotations().contains(api::kProgressDeadlineAnnotation);
  if (WrittenAs<apps::v1::Deployment>(change) != nullptr) {
    if (!has_deadline) return;
    return change.call.Warn(
        fmt::format("{} is ignored: a Deployment has spec.progressDeadlineSeconds", api::kProgressDeadlineAnnotation));
  }
  if (!has_deadline && api::ValueOf(workload.annotations(), api::kAutoRollbackAnnotation) != "true") return;
  const Result<Duration> deadline = api::ProgressDeadlineOf(workload);
  if (deadline.ok()) return;
  change.call.Warn(
      fmt::format("{} has no deadline to act on: {}", api::kAutoRollbackAnnotation, deadline.error().message));
}

class RolloutBookkeepingPlugin final : public AdmissionPlugin {
 public:
  Result<> Mutate(Change& change) override {
    if (change.object != nullptr && api::HasRevisions(change.resource.id)) {
      meta::v1::ObjectMeta& workload = api::MutableMetadataOf(*change.object);
      DropBookkeeping(workload);  // `kubectl rollout undo` copies a ReplicaSet's annotations to the Deployment.
      WarnOfUnusableDeadline(change, workload);
    }
    auto* set = WrittenAs<apps::v1::ReplicaSet>(change);
    if (set == nullptr || change.old == nullptr || change.call.request.subresource == "status") return {};

    const auto& old = static_cast<const apps::v1::ReplicaSet&>(*change.old);
    if (set->spec().replicas() != old.spec().replicas()) WarnOfRevertedScaling(change, *set);
    // What was noted of one template says nothing about another.
    if (!api::SameTemplate(set->spec().template_(), old.spec().template_())) DropBookkeeping(*set->mutable_metadata());
    return {};
  }
};

}  // namespace

AdmissionPluginPtr RolloutBookkeeping() { return std::make_shared<RolloutBookkeepingPlugin>(); }

}  // namespace skiff::apiserver
