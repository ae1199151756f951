// Deployments, and the kinds that they are made of or descend from.

#include "apiserver/kinds/strategies.h"
#include "apiserver/kinds/workload.h"
#include "base/text.h"
#include "proto/apps/v1/deployment.pb.h"
#include "proto/core/v1/replication_controller.pb.h"

namespace skiff::apiserver {
namespace {

void DefaultDeploymentStrategy(apps::v1::DeploymentStrategy& strategy) {
  FillIn(strategy.mutable_type(), "RollingUpdate");
  if (strategy.type() != "RollingUpdate") return;
  const auto quarter = [](meta::v1::IntOrString& amount) {
    amount.set_type(1);
    amount.set_str_val("25%");
  };
  apps::v1::RollingUpdateDeployment& rolling = *strategy.mutable_rolling_update();
  if (!rolling.has_max_unavailable()) quarter(*rolling.mutable_max_unavailable());
  if (!rolling.has_max_surge()) quarter(*rolling.mutable_max_surge());
}

void ValidateDeploymentStrategy(const apps::v1::DeploymentStrategy& strategy, const FieldPath& at) {
  if (!at.OneOf(strategy.type(), {"Recreate", "RollingUpdate"})) return;
  if (strategy.type() == "Recreate") {
    if (strategy.has_rolling_update())
      at("rollingUpdate").Forbidden("may not be specified when strategy `type` is 'Recreate'");
    return;
  }
  const auto unavailable =
      ValidateShare(strategy.rolling_update().max_unavailable(), at("rollingUpdate.maxUnavailable"));
  const auto surge = ValidateCountOrPercent(strategy.rolling_update().max_surge(), at("rollingUpdate.maxSurge"));
  if (unavailable == 0 && surge == 0)
    at("rollingUpdate.maxUnavailable").Invalid(0, "may not be 0 when `maxSurge` is 0");
}

class DeploymentKindStrategy final : public Scalable<RevisionedStrategy<apps::v1::Deployment>> {
 public:
  DeploymentKindStrategy() : Scalable({.status_keeps_labels = true}) {}

 private:
  void SetDefaults(Object& deployment) const override {
    apps::v1::DeploymentSpec& spec = *deployment.mutable_spec();
    DefaultReplicated(spec);
    DefaultDeploymentStrategy(*spec.mutable_strategy());
    if (!spec.has_revision_history_limit()) spec.set_revision_history_limit(10);
    if (!spec.has_progress_deadline_seconds()) spec.set_progress_deadline_seconds(600);
  }

  // Annotations count because they are copied to the ReplicaSets.
  Result<> PrepareObject(Object& deployment, const Object* old, Change& change) const override {
    KeepRollbackRequestId(change);
    if (old == nullptr || !SameStrings(deployment.metadata().annotations(), old->metadata().annotations()) ||
        !SameMessage(deployment.spec(), old->spec())) {
      RaiseGeneration(*deployment.mutable_metadata());
    }
    return {};
  }

  bool RechecksNamePrefix() const override { return false; }

  void Check(const Object& deployment, const FieldPath& root) const override {
    const apps::v1::DeploymentSpec& spec = deployment.spec();
    const FieldPath at = root("spec");
    at("replicas").AtLeast(spec.replicas(), 0);
    CheckWorkload(deployment, at);
    ValidateDeploymentStrategy(spec.strategy(), at("strategy"));
    at("revisionHistoryLimit").AtLeast(spec.revision_history_limit(), 0);
    at("rollbackTo.revision").AtLeast(spec.rollback_to().revision(), 0);
    ValidateAnnotations(spec.rollback_to().updated_annotations(), at("rollbackTo.updatedAnnotations"));
    if (spec.progress_deadline_seconds() <= spec.min_ready_seconds()) {
      at("progressDeadlineSeconds").Invalid(spec.progress_deadline_seconds(), "must be greater than minReadySeconds");
    }
  }

  void CheckStatus(const Object& deployment, const Object& old, const FieldPath& at) const override {
    Scalable::CheckStatus(deployment, old, at);
    at("unavailableReplicas").AtLeast(deployment.status().unavailable_replicas(), 0);
    ValidateCollisionCount(deployment.status(), old.status(), at);
  }
};

class ReplicaSetStrategy final : public Scalable<WorkloadStrategy<apps::v1::ReplicaSet>> {
  void SetDefaults(Object& set) const override { DefaultReplicated(*set.mutable_spec()); }

  bool RechecksNamePrefix() const override { return false; }

  void Check(const Object& set, const FieldPath& root) const override {
    root("spec.replicas").AtLeast(set.spec().replicas(), 0);
    CheckWorkload(set, root("spec"));
  }
};

class ReplicationControllerStrategy final : public Scalable<SpecStrategy<core::v1::ReplicationController>> {
 public:
  ReplicationControllerStrategy() : Scalable({.orphans_by_default = true}) {}

 private:
  void SetDefaults(Object& controller) const override {
    core::v1::ReplicationControllerSpec& spec = *controller.mutable_spec();
    if (!spec.has_template_()) return;
    DefaultReplicated(spec);
    const api::StringMap& labels = spec.template_().metadata().labels();
    if (spec.selector().empty()) *spec.mutable_selector() = labels;
    if (controller.metadata().labels().empty()) *controller.mutable_metadata()->mutable_labels() = labels;
  }

  void DropDisabled(Object& controller, const DisabledFields& disabled, const FieldPath& root) const override {
    if (controller.spec().has_template_())
      disabled.DropFromPod(*controller.mutable_spec()->mutable_template_()->mutable_spec(), root("spec.template.spec"));
  }

  void Check(const Object& controller, const FieldPath& root) const override {
    const core::v1::ReplicationControllerSpec& spec = controller.spec();
    const FieldPath at = root("spec");
    at("replicas").AtLeast(spec.replicas(), 0);
    at("minReadySeconds").AtLeast(spec.min_ready_seconds(), 0);
    if (spec.selector().empty()) at("selector").Required();
    if (!spec.has_template_()) at("template").Required();
    if (!spec.has_template_()) return;
    if (!api::LabelSelector::Equalities(spec.selector()).Matches(spec.template_().metadata().labels()))
      at("template.metadata.labels").Invalid("`selector` does not match template `labels`");
    ValidatePodTemplate(spec.template_(), at("template"));
    ValidateLongRunning(spec.template_(), at("template"));
  }
};

class ControllerRevisionStrategy final : public TypedStrategy<apps::v1::ControllerRevision> {
  void Check(const Object& revision, const FieldPath& root) const override {
    if (!Trim(revision.data().raw()).starts_with('{')) root("data").Required("must be a JSON object");
    root("revision").AtLeast(revision.revision(), 0);
  }

  void CheckUpdate(const Object& revision, const Object& old, const FieldPath& root) const override {
    root("data").Immutable(revision.data().raw() == old.data().raw());
  }
};

}  // namespace

StrategyPtr ReplicaStrategies(const api::Resource& resource) {
  return StrategyAmong<DeploymentKindStrategy, ReplicaSetStrategy, ReplicationControllerStrategy,
                       ControllerRevisionStrategy>(resource);
}

}  // namespace skiff::apiserver
