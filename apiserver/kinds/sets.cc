// StatefulSets and DaemonSets.

#include "proto/apps/v1/sets.pb.h"

#include "apiserver/kinds/strategies.h"
#include "apiserver/kinds/workload.h"
#include "apiserver/validation/equivalence.h"
#include "base/text.h"

namespace skiff::apiserver {
namespace {

// The spec, less what may change.
apps::v1::StatefulSetSpec FixedPartOf(apps::v1::StatefulSetSpec spec) {
  spec.clear_replicas();
  spec.clear_ordinals();
  spec.clear_template_();
  spec.clear_update_strategy();
  spec.clear_revision_history_limit();
  spec.clear_persistent_volume_claim_retention_policy();
  spec.clear_min_ready_seconds();
  return spec;
}

// The controller names each pod's host, and gives it a volume for each claim, in place of any of that name.
core::v1::PodTemplateSpec TemplateAsUsed(const apps::v1::StatefulSetSpec& spec) {
  core::v1::PodTemplateSpec pod = spec.template_();
  pod.mutable_spec()->clear_hostname();
  pod.mutable_spec()->clear_subdomain();
  pod.mutable_spec()->clear_volumes();
  SeenNames claims;
  for (const auto& claim : spec.volume_claim_templates()) {
    if (!claims.Insert(claim.metadata().name())) continue;
    core::v1::Volume& volume = *pod.mutable_spec()->add_volumes();
    volume.set_name(claim.metadata().name());
    volume.mutable_volume_source()->mutable_persistent_volume_claim()->set_claim_name(volume.name());
  }
  for (const core::v1::Volume& volume : spec.template_().spec().volumes()) {
    if (!claims.Has(volume.name())) *pod.mutable_spec()->add_volumes() = volume;
  }
  return pod;
}

class StatefulSetStrategy final : public Scalable<RevisionedStrategy<apps::v1::StatefulSet>> {
 public:
  StatefulSetStrategy() : Scalable({}, api::CheckDnsLabel) {}

 private:
  void SetDefaults(Object& set) const override {
    apps::v1::StatefulSetSpec& spec = *set.mutable_spec();
    DefaultReplicated(spec);
    FillIn(spec.mutable_pod_management_policy(), "OrderedReady");
    apps::v1::StatefulSetUpdateStrategy& strategy = *spec.mutable_update_strategy();
    if (strategy.type().empty()) {
      strategy.set_type("RollingUpdate");
      strategy.mutable_rolling_update();
    }
    if (strategy.type() == "RollingUpdate" && strategy.has_rolling_update()) {
      strategy.mutable_rolling_update()->set_partition(strategy.rolling_update().partition());
    }
    FillIn(spec.mutable_persistent_volume_claim_retention_policy()->mutable_when_deleted(), "Retain");
    FillIn(spec.mutable_persistent_volume_claim_retention_policy()->mutable_when_scaled(), "Retain");
    if (!spec.has_revision_history_limit()) spec.set_revision_history_limit(10);
    for (auto& claim : *spec.mutable_volume_claim_templates()) {
      DefaultClaimSpec(*claim.mutable_spec());
      FillIn(claim.mutable_status()->mutable_phase(), "Pending");
    }
  }

  void DropDisabled(Object& set, const DisabledFields& disabled, const FieldPath& root) const override {
    WorkloadStrategy::DropDisabled(set, disabled, root);
    if (!set.spec().update_strategy().rolling_update().has_max_unavailable()) return;
    disabled.Drop(*set.mutable_spec()->mutable_update_strategy()->mutable_rolling_update(), "maxUnavailable",
                  "MaxUnavailableStatefulSet", root("spec.updateStrategy.rollingUpdate"));
  }

  bool RechecksNamePrefix() const override { return false; }

  void Check(const Object& set, const FieldPath& root) const override {
    const apps::v1::StatefulSetSpec& spec = set.spec();
    const FieldPath at = root("spec");
    if (spec.pod_management_policy() != "OrderedReady" && spec.pod_management_policy() != "Parallel") {
      at("podManagementPolicy").Invalid(spec.pod_management_policy(), "must be 'OrderedReady' or 'Parallel'");
    }
    const apps::v1::StatefulSetUpdateStrategy& strategy = spec.update_strategy();
    if (strategy.type() == "RollingUpdate") {
      at("updateStrategy.rollingUpdate.partition").AtLeast(strategy.rolling_update().partition(), 0);
    } else if (strategy.type() != "OnDelete") {
      at("updateStrategy").Invalid(strategy.type(), "must be 'RollingUpdate' or 'OnDelete'");
    } else if (strategy.has_rolling_update()) {
      at("updateStrategy.rollingUpdate").Invalid("only allowed for updateStrategy 'RollingUpdate'");
    }
    const auto& retention = spec.persistent_volume_claim_retention_policy();
    at("persistentVolumeClaimRetentionPolicy.whenDeleted").OneOf(retention.when_deleted(), {"Retain", "Delete"});
    at("persistentVolumeClaimRetentionPolicy.whenScaled").OneOf(retention.when_scaled(), {"Retain", "Delete"});
    at("replicas").AtLeast(spec.replicas(), 0);
    at("ordinals.start").AtLeast(spec.ordinals().start(), 0);
    at("serviceName").EmptyOr(spec.service_name(), api::CheckDnsLabel);
    ForEachAt(spec.volume_claim_templates(), at, "volumeClaimTemplates",
              [](const auto& claim, const FieldPath& here) { ValidateClaimSpec(claim.spec(), here("spec")); });
    CheckWorkload(set, TemplateAsUsed(spec), at);
  }

  void CheckUpdate(const Object& set, const Object& old, const FieldPath& root) const override {
    if (EquivalentMessages(FixedPartOf(set.spec()), FixedPartOf(old.spec()))) return;
    root("spec").Forbidden(
        "updates to statefulset spec for fields other than 'replicas', 'ordinals', 'template', 'updateStrategy', "
        "'revisionHistoryLimit', 'persistentVolumeClaimRetentionPolicy' and 'minReadySeconds' are forbidden");
  }

  void CheckStatus(const Object& set, const Object& old, const FieldPath& at) const override {
    Scalable::CheckStatus(set, old, at);
    CheckPartOfReplicas(set.status().current_replicas(), set.status().replicas(), at("currentReplicas"));
    ValidateCollisionCount(set.status(), old.status(), at);
  }

  void Warn(const Object& set, const Object* old, Call& call) const override {
    if (set.spec().revision_history_limit() < 0 && call.request.subresource.empty())
      call.Warn("spec.revisionHistoryLimit: a negative limit keeps every revision for ever");
    Scalable::Warn(set, old, call);
  }
};

class DaemonSetStrategy final : public RevisionedStrategy<apps::v1::DaemonSet> {
  void SetDefaults(Object& set) const override {
    apps::v1::DaemonSetSpec& spec = *set.mutable_spec();
    DefaultPodSpec(*spec.mutable_template_()->mutable_spec());
    if (!spec.has_revision_history_limit()) spec.set_revision_history_limit(10);
    FillIn(spec.mutable_update_strategy()->mutable_type(), "RollingUpdate");
    const bool rolls = spec.update_strategy().type() == "RollingUpdate";
    if (!rolls && !spec.update_strategy().has_rolling_update()) return;
    apps::v1::RollingUpdateDaemonSet& rolling = *spec.mutable_update_strategy()->mutable_rolling_update();
    if (!rolling.has_max_unavailable()) rolling.mutable_max_unavailable()->set_int_val(rolls ? 1 : 0);
    rolling.mutable_max_surge();
  }

  // Kubernetes' controller labels its pods with this count of the templates.
  Result<> PrepareObject(Object& set, const Object* old, Change& change) const override {
    const std::string key = "deprecated.daemonset.template.generation";
    const auto given = set.metadata().annotations().find(key);
    if (given != set.metadata().annotations().end() && !ParseInteger(given->second) &&
        (old == nullptr || given->second != api::ValueOf(old->metadata().annotations(), key))) {
      return Fail(Reason::kBadRequest, "the annotation {} must be an integer, not {}", key, Quoted(given->second));
    }
    const Object& source = old != nullptr ? *old : set;
    int64_t count = std::max(ParseInteger<int32_t>(api::ValueOf(source.metadata().annotations(), key)).value_or(1), 1);
    if (old != nullptr && !SameMessage(set.spec().template_(), old->spec().template_())) ++count;
    (*set.mutable_metadata()->mutable_annotations())[key] = std::to_string(count);
    return RevisionedStrategy::PrepareObject(set, old, change);
  }

  bool RechecksNamePrefix() const override { return false; }

  void Check(const Object& set, const FieldPath& root) const override {
    const FieldPath at = root("spec");
    CheckWorkload(set, at);
    at("revisionHistoryLimit").AtLeast(set.spec().revision_history_limit(), 0);
    const apps::v1::DaemonSetUpdateStrategy& strategy = set.spec().update_strategy();
    if (!at("updateStrategy").OneOf(strategy.type(), {"RollingUpdate", "OnDelete"}) || strategy.type() == "OnDelete")
      return;
    const FieldPath rolling = at("updateStrategy.rollingUpdate");
    const auto unavailable = ValidateShare(strategy.rolling_update().max_unavailable(), rolling("maxUnavailable"));
    const auto surge = ValidateShare(strategy.rolling_update().max_surge(), rolling("maxSurge"));
    if (unavailable > 0 && surge > 0) rolling("maxSurge").Invalid("may not be set when maxUnavailable is non-zero");
    if (unavailable == 0 && surge == 0) rolling("maxUnavailable").Required("cannot be 0 when maxSurge is 0");
  }

  void CheckStatus(const Object& set, const Object& old, const FieldPath& at) const override {
    const apps::v1::DaemonSetStatus& status = set.status();
    at("currentNumberScheduled").AtLeast(status.current_number_scheduled(), 0);
    at("desiredNumberScheduled").AtLeast(status.desired_number_scheduled(), 0);
    at("updatedNumberScheduled").AtLeast(status.updated_number_scheduled(), 0);
    at("numberMisscheduled").AtLeast(status.number_misscheduled(), 0);
    at("numberReady").AtLeast(status.number_ready(), 0);
    at("numberAvailable").AtLeast(status.number_available(), 0);
    at("numberUnavailable").AtLeast(status.number_unavailable(), 0);
    at("observedGeneration").AtLeast(status.observed_generation(), 0);
    ValidateCollisionCount(status, old.status(), at);
  }
};

}  // namespace

StrategyPtr SetStrategies(const api::Resource& resource) {
  return StrategyAmong<StatefulSetStrategy, DaemonSetStrategy>(resource);
}

}  // namespace skiff::apiserver
