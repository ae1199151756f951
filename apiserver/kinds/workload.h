#pragma once

#include <optional>
#include <string_view>

#include "api/selector/selector.h"
#include "apiserver/kinds/pod_defaults.h"
#include "apiserver/kinds/typed_strategy.h"
#include "apiserver/validation/pod_spec.h"

// What the kinds that keep pods running have in common.
namespace skiff::apiserver {

// The selector, the template, and that the one selects the other. `at` is the workload's spec.
void ValidateSelectedTemplate(const meta::v1::LabelSelector& selector, const core::v1::PodTemplateSpec& pod,
                              const FieldPath& at);
// That the template's pods run until they are replaced.
void ValidateLongRunning(const core::v1::PodTemplateSpec& pod, const FieldPath& at);

// A count or a percentage, as its bare number. Nothing if it is neither, or negative.
std::optional<int64_t> ValidateCountOrPercent(const meta::v1::IntOrString& amount, const FieldPath& at);
// The same, of a whole that it cannot exceed.
std::optional<int64_t> ValidateShare(const meta::v1::IntOrString& amount, const FieldPath& at);

// Of a status. It goes into the names of new revisions, which must not repeat.
void ValidateCollisionCount(const auto& status, const auto& old, const FieldPath& at) {
  at("collisionCount").AtLeast(status.collision_count(), 0);
  if (old.has_collision_count() && (!status.has_collision_count() || status.collision_count() < old.collision_count()))
    at("collisionCount").Invalid(status.collision_count(), "cannot be decremented");
}

// A workload with spec.template and spec.selector.
template <typename T>
class WorkloadStrategy : public SpecStrategy<T> {
 public:
  using SpecStrategy<T>::SpecStrategy;

 protected:
  void DropDisabled(T& object, const DisabledFields& disabled, const FieldPath& root) const override {
    disabled.DropFromPod(*object.mutable_spec()->mutable_template_()->mutable_spec(), root("spec.template.spec"));
  }

  static void CheckWorkload(const T& object, const FieldPath& spec) {
    CheckWorkload(object, object.spec().template_(), spec);
  }
  // An installation has WithClaimedVolumes, from packaging/released.
  [[deprecated("add the claimed volumes to the template")]] static void CheckWorkload(
      const T& object, const FieldPath& spec, const SeenNames& claimed_volumes) {
    CheckWorkload(object, WithClaimedVolumes(object.spec().template_(), claimed_volumes), spec);
  }
  static void CheckWorkload(const T& object, const core::v1::PodTemplateSpec& pod, const FieldPath& spec) {
    spec("minReadySeconds").AtLeast(object.spec().min_ready_seconds(), 0);
    if (!object.spec().has_selector()) {
      spec("selector").Required();
      spec("template.metadata.labels").Invalid("`selector` does not match template `labels`");
      return ValidatePodTemplate(pod, spec("template"));
    }
    ValidateSelectedTemplate(object.spec().selector(), pod, spec);
  }

  void CheckUpdate(const T& object, const T& old, const FieldPath& root) const override {
    root("spec.selector").Immutable(SameMessage(object.spec().selector(), old.spec().selector()));
  }

  void Warn(const T& object, const T* old, Call& call) const override {
    const bool respecified = old == nullptr || object.metadata().generation() != old->metadata().generation();
    if (respecified && call.request.subresource.empty()) {
      WarnAboutPodSpec(object.spec().template_().spec(), "spec.template.spec", call);
    }
  }
};

// Only a rollback changes the record of the last one's ID, so that a write in between cannot make a retry unsafe.
void KeepRollbackRequestId(const Change& change);
void CopyRollbackRequestId(const meta::v1::ObjectMeta& from, meta::v1::ObjectMeta& to);

// A workload that keeps revisions, and has the rollback subresource.
template <typename T>
class RevisionedStrategy : public WorkloadStrategy<T> {
 public:
  using WorkloadStrategy<T>::WorkloadStrategy;

  // A rollback replaces a pod template, so policy on updates holds for it too.
  Strategy::SubresourceTraits subresource_traits(std::string_view name) const override {
    return {.admitted_as_update = name == "rollback"};
  }

 protected:
  Result<> PrepareObject(T& object, const T* old, Change& change) const override {
    KeepRollbackRequestId(change);
    return WorkloadStrategy<T>::PrepareObject(object, old, change);
  }

  void PrepareStatus(T& object, const T& old) const override {
    CopyRollbackRequestId(old.metadata(), *object.mutable_metadata());
  }
};

// Adds the scale subresource to a strategy.
template <typename Base>
class Scalable : public Base {
 public:
  using Base::Base;

  Result<autoscaling::v1::Scale> ReadScale(const api::Message& message) const override {
    const auto& object = Base::Typed(message);
    autoscaling::v1::Scale scale;
    scale.mutable_spec()->set_replicas(object.spec().replicas());
    scale.mutable_status()->set_replicas(object.status().replicas());
    scale.mutable_status()->set_selector(SKIFF_TRY(SelectorOf(object.spec().selector())).Text());
    return scale;
  }

  Result<> WriteReplicas(api::Message& object, int32_t replicas) const override {
    Base::Typed(object).mutable_spec()->set_replicas(replicas);
    return {};
  }

 protected:
  static void DefaultReplicated(auto& spec) {
    if (!spec.has_replicas()) spec.set_replicas(1);
    DefaultPodSpec(*spec.mutable_template_()->mutable_spec());
  }

  void Warn(const typename Base::Object& object, const typename Base::Object* old, Call& call) const override {
    if (old == nullptr) WarnAboutHostname(object.metadata(), call);
    Base::Warn(object, old, call);
  }

  void DropDisabledStatus(typename Base::Object& object, const DisabledFields& disabled,
                          const FieldPath& root) const override {
    if constexpr (requires { object.status().terminating_replicas(); }) {
      if (!object.status().has_terminating_replicas()) return;
      disabled.Drop(*object.mutable_status(), "terminatingReplicas", "DeploymentReplicaSetTerminatingReplicas",
                    root("status"));
    }
  }

  static void CheckPartOfReplicas(int32_t part, int32_t replicas, const FieldPath& at) {
    if (at.AtLeast(part, 0) && part > replicas) at.Invalid(part, "cannot be greater than status.replicas");
  }

  void CheckStatus(const typename Base::Object& object, const typename Base::Object& /*old*/,
                   const FieldPath& at) const override {
    const auto& status = object.status();
    at("replicas").AtLeast(status.replicas(), 0);
    at("observedGeneration").AtLeast(status.observed_generation(), 0);
    CheckPartOfReplicas(status.ready_replicas(), status.replicas(), at("readyReplicas"));
    CheckPartOfReplicas(status.available_replicas(), status.replicas(), at("availableReplicas"));
    if constexpr (requires { status.updated_replicas(); }) {
      CheckPartOfReplicas(status.updated_replicas(), status.replicas(), at("updatedReplicas"));
    } else {
      CheckPartOfReplicas(status.fully_labeled_replicas(), status.replicas(), at("fullyLabeledReplicas"));
    }
    if (status.available_replicas() > status.ready_replicas()) {
      at("availableReplicas").Invalid(status.available_replicas(), "cannot be greater than readyReplicas");
    }
  }

 private:
  static Result<api::LabelSelector> SelectorOf(const meta::v1::LabelSelector& selector) {
    return api::LabelSelector::From(selector);
  }
  static Result<api::LabelSelector> SelectorOf(const api::StringMap& labels) {
    return api::LabelSelector::Equalities(labels);
  }
};

}  // namespace skiff::apiserver
