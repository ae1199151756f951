#include "apiserver/rollout/rollout.h"

#include <memory>
#include <string>

#include "api/codec.h"
#include "api/rollout/revisions.h"
#include "apiserver/rollout/rollback.h"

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

class RolloutAdmission final : public Admission {
 public:
  Result<> Mutate(Change& change) override {
    if (change.object == nullptr) return {};
    // `kubectl rollout undo` copies a ReplicaSet's annotations to the Deployment.
    if (change.resource.stored_as == "deployments.apps") DropBookkeeping(api::MutableMetadataOf(*change.object));
    if (change.resource.stored_as != "replicasets.apps" || !change.old || change.call.request.subresource == "status")
      return {};

    auto& set = static_cast<apps::v1::ReplicaSet&>(*change.object);
    const auto& old = static_cast<const apps::v1::ReplicaSet&>(*change.old);
    if (set.spec().replicas() != old.spec().replicas()) WarnOfRevertedScaling(change, set);
    // What was noted of one template says nothing about another.
    if (!api::SameTemplate(set.spec().template_(), old.spec().template_())) DropBookkeeping(*set.mutable_metadata());
    return {};
  }
};

}  // namespace

void InstallRollouts(Registry& registry) {
  registry.AddHandler("deployments.apps/rollback",
                      [&registry](Call& call, const Kind& kind) { return ServeRollback(registry, call, kind); });
  if (registry.options().fixes) registry.AddAdmission(std::make_shared<RolloutAdmission>());
}

}  // namespace skiff::apiserver
