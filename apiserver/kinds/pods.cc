#include <algorithm>
#include <map>
#include <set>

#include "api/pod_resources.h"
#include "api/quantity.h"
#include "apiserver/kinds/pod_defaults.h"
#include "apiserver/kinds/pod_subresources.h"
#include "apiserver/kinds/strategies.h"
#include "apiserver/registry/registry.h"
#include "apiserver/validation/equivalence.h"
#include "apiserver/validation/pod_spec.h"
#include "apiserver/validation/pod_status.h"
#include "apiserver/validation/pod_update.h"
#include "apiserver/validation/profile_annotations.h"
#include "base/text.h"

namespace skiff::apiserver {
namespace {

void DefaultRunningContainer(core::v1::Container& container, bool host_network) {
  for (const auto& [name, limit] : container.resources().limits()) {
    container.mutable_resources()->mutable_requests()->insert({name, limit});
  }
  if (!host_network) return;
  for (auto& port : *container.mutable_ports()) {
    if (port.host_port() == 0) port.set_host_port(port.container_port());
  }
}

// Under pod-level limits, a pod requests what its containers do, or else its limit.
void DefaultPodLevelResources(core::v1::PodSpec& spec) {
  ResourceList& limits = *spec.mutable_resources()->mutable_limits();
  ResourceList& requests = *spec.mutable_resources()->mutable_requests();
  if (limits.empty() && requests.empty()) return;
  for (const auto& entry : api::ContainerLimits(spec).ToMap()) {
    if (IsPodLevelResource(entry.first) && !MayOvercommit(entry.first) && !requests.contains(entry.first))
      limits.insert(entry);
  }
  if (limits.empty()) return;
  for (const auto& entry : api::ContainerRequests(spec).ToMap()) {
    if (IsPodLevelResource(entry.first) && MayOvercommit(entry.first)) requests.insert(entry);
  }
  for (const auto& entry : limits) {
    if (IsPodLevelResource(entry.first)) requests.insert(entry);
  }
}

// Adds to a term's selector the pod's own value for each of the keys that it has.
void SelectByOwnLabels(auto& term, const google::protobuf::RepeatedPtrField<std::string>& keys, const char* op,
                       const api::StringMap& labels) {
  if (!term.has_label_selector()) return;
  for (const std::string& key : keys) {
    const auto label = labels.find(key);
    if (label == labels.end()) continue;
    meta::v1::LabelSelectorRequirement& requirement = *term.mutable_label_selector()->add_match_expressions();
    requirement.set_key(key);
    requirement.set_operator_(op);
    requirement.add_values(label->second);
  }
}

void MergeLabelKeys(core::v1::PodSpec& spec, const api::StringMap& labels) {
  const auto merge_term = [&](core::v1::PodAffinityTerm& term) {
    SelectByOwnLabels(term, term.match_label_keys(), "In", labels);
    SelectByOwnLabels(term, term.mismatch_label_keys(), "NotIn", labels);
  };
  const auto merge_terms = [&](auto& affinity) {
    for (auto& term : *affinity.mutable_required_during_scheduling_ignored_during_execution()) merge_term(term);
    for (auto& weighted : *affinity.mutable_preferred_during_scheduling_ignored_during_execution())
      merge_term(*weighted.mutable_pod_affinity_term());
  };
  if (spec.affinity().has_pod_affinity()) merge_terms(*spec.mutable_affinity()->mutable_pod_affinity());
  if (spec.affinity().has_pod_anti_affinity()) merge_terms(*spec.mutable_affinity()->mutable_pod_anti_affinity());
  for (auto& spread : *spec.mutable_topology_spread_constraints())
    SelectByOwnLabels(spread, spread.match_label_keys(), "In", labels);
}

std::string_view AmountOrZero(const ResourceList& amounts, const std::string& name) {
  const auto found = amounts.find(name);
  return found == amounts.end() ? std::string_view("0") : found->second.text();
}

std::string QosClassOf(const core::v1::PodSpec& spec) {
  bool asks = false;
  bool exact = true;
  const auto weigh = [&](const core::v1::ResourceRequirements& resources) {
    for (const char* name : {"cpu", "memory"}) {
      const std::string_view request = AmountOrZero(resources.requests(), name);
      const std::string_view limit = AmountOrZero(resources.limits(), name);
      asks = asks || request != "0" || limit != "0";
      exact = exact && limit != "0" && std::is_eq(api::CompareQuantities(request, limit));
    }
  };
  if (spec.has_resources()) {
    weigh(spec.resources());
  } else {
    for (const auto& container : spec.containers()) weigh(container.resources());
    for (const auto& container : spec.init_containers()) weigh(container.resources());
  }
  if (!asks) return "BestEffort";
  return exact ? "Guaranteed" : "Burstable";
}

void SetFirstPodStatus(core::v1::Pod& pod, Time now) {
  core::v1::PodStatus& status = *pod.mutable_status();
  status.set_phase("Pending");
  status.set_qos_class(QosClassOf(pod.spec()));
  if (pod.spec().scheduling_gates().empty()) return;
  core::v1::PodCondition& gated = *status.add_conditions();
  gated.set_type("PodScheduled");
  gated.set_status("False");
  gated.set_reason("SchedulingGated");
  gated.set_message("the pod has scheduling gates");
  *gated.mutable_last_transition_time() = api::Timestamp(now);
}

void ValidateDeadlineUpdate(const core::v1::PodSpec& spec, const core::v1::PodSpec& old, const FieldPath& at) {
  if (!old.has_active_deadline_seconds()) return;
  if (!spec.has_active_deadline_seconds()) {
    at.Invalid("must not update from a positive integer to nil value");
  } else if (spec.active_deadline_seconds() > old.active_deadline_seconds()) {
    at.Invalid(spec.active_deadline_seconds(), "must be less than or equal to previous value");
  }
}

void ValidateListUpdates(const core::v1::PodSpec& spec, const core::v1::PodSpec& old, const FieldPath& at) {
  const auto identity = [](const core::v1::Toleration& t) {
    return std::tie(t.key(), t.operator_(), t.value(), t.effect());
  };
  std::set<decltype(identity(core::v1::Toleration::default_instance()))> present;
  for (const core::v1::Toleration& now : spec.tolerations()) present.insert(identity(now));
  const bool all_kept =
      std::ranges::all_of(old.tolerations(), [&](const auto& before) { return present.contains(identity(before)); });
  if (!all_kept) at("tolerations").Forbidden("existing toleration can not be modified except its tolerationSeconds");
  SeenNames gates;
  for (const auto& gate : old.scheduling_gates()) gates.Insert(gate.name());
  ForEachAt(spec.scheduling_gates(), at, "schedulingGates", [&](const auto& gate, const FieldPath& here) {
    if (!gates.Has(gate.name())) here("name").Forbidden("scheduling gates can only be removed");
  });
}

// The spec, with every change that a live pod allows taken back.
core::v1::PodSpec WithoutAllowedChanges(core::v1::PodSpec spec, const core::v1::PodSpec& old) {
  for (int i = 0; i < spec.containers_size(); ++i) spec.mutable_containers(i)->set_image(old.containers(i).image());
  for (int i = 0; i < spec.init_containers_size(); ++i)
    spec.mutable_init_containers(i)->set_image(old.init_containers(i).image());
  spec.clear_active_deadline_seconds();
  if (old.has_active_deadline_seconds()) spec.set_active_deadline_seconds(old.active_deadline_seconds());
  *spec.mutable_tolerations() = old.tolerations();
  *spec.mutable_scheduling_gates() = old.scheduling_gates();
  if (old.scheduling_gates().empty()) return spec;
  // Until it is scheduled, a gated pod may narrow its choice of nodes.
  *spec.mutable_node_selector() = old.node_selector();
  spec.mutable_affinity()->clear_node_affinity();
  if (old.affinity().has_node_affinity())
    *spec.mutable_affinity()->mutable_node_affinity() = old.affinity().node_affinity();
  if (!old.has_affinity() && spec.affinity().ByteSizeLong() == 0) spec.clear_affinity();
  return spec;
}

// podIP and the first of podIPs are one fact, and podIP wins.
void AlignPodAddresses(core::v1::PodStatus& status) {
  if (status.pod_ip().empty()) {
    if (!status.pod_ips().empty()) status.set_pod_ip(status.pod_ips(0).ip());
  } else if (status.pod_ips().empty() || status.pod_ips(0).ip() != status.pod_ip()) {
    status.clear_pod_ips();
    status.add_pod_ips()->set_ip(status.pod_ip());
  }
}

void DefaultPodStatus(core::v1::PodStatus& status) {
  AlignPodAddresses(status);
  for (auto* containers : {status.mutable_container_statuses(), status.mutable_init_container_statuses(),
                           status.mutable_ephemeral_container_statuses()}) {
    for (core::v1::ContainerStatus& container : *containers) {
      DefaultResourceList(*container.mutable_allocated_resources());
      if (!container.has_resources()) continue;
      DefaultResourceList(*container.mutable_resources()->mutable_limits());
      DefaultResourceList(*container.mutable_resources()->mutable_requests());
    }
  }
}

// A client that is older than these fields must not clear them.
void KeepObservedGenerations(core::v1::PodStatus& status, const core::v1::PodStatus& old) {
  if (status.observed_generation() == 0) status.set_observed_generation(old.observed_generation());
  std::map<std::string_view, int64_t> by_type;
  for (const core::v1::PodCondition& condition : old.conditions()) {
    if (condition.observed_generation() != 0) by_type.emplace(condition.type(), condition.observed_generation());
  }
  for (core::v1::PodCondition& condition : *status.mutable_conditions()) {
    const auto before = by_type.find(condition.type());
    if (condition.observed_generation() == 0 && before != by_type.end())
      condition.set_observed_generation(before->second);
  }
}

class PodStrategy final : public TypedStrategy<core::v1::Pod> {
 public:
  PodStrategy() : TypedStrategy({.delete_returns_object = true}) {}

  std::optional<int64_t> GracePeriod(const api::Message& object, std::optional<int64_t> asked) const override {
    const core::v1::Pod& pod = Typed(object);
    const bool ended = pod.status().phase() == "Succeeded" || pod.status().phase() == "Failed";
    if (ended || pod.spec().node_name().empty()) return 0;
    const int64_t seconds = asked.value_or(pod.spec().termination_grace_period_seconds());
    return seconds < 0 ? 1 : seconds;
  }

  SubresourceTraits subresource_traits(std::string_view name) const override {
    return {.streams_log = name == "log",
            .connects = name == "exec" || name == "attach" || name == "portforward",
            .creates = name == "binding"};
  }

  api::Json ReadCreated(const api::Message& object) const override {
    const core::v1::Pod& pod = Typed(object);
    return {{"kind", "Binding"},
            {"apiVersion", "v1"},
            {"metadata", {{"name", pod.metadata().name()}, {"namespace", pod.metadata().namespace_()}}},
            {"target", {{"kind", "Node"}, {"name", pod.spec().node_name()}}}};
  }

  void WriteCreated(api::Message& object, const api::Json& binding) const override {
    Typed(object).mutable_spec()->set_node_name(std::string(api::TextAt(binding, "target.name")));
  }

 private:
  void SetDefaults(core::v1::Pod& pod) const override {
    core::v1::PodSpec& spec = *pod.mutable_spec();
    DefaultPodSpec(spec);
    if (!spec.has_enable_service_links()) spec.set_enable_service_links(true);
    if (spec.termination_grace_period_seconds() < 0) spec.set_termination_grace_period_seconds(1);
    for (auto& container : *spec.mutable_containers()) DefaultRunningContainer(container, spec.host_network());
    for (auto& container : *spec.mutable_init_containers()) DefaultRunningContainer(container, spec.host_network());
    if (spec.has_resources()) DefaultPodLevelResources(spec);
    if (pod.has_status()) DefaultPodStatus(*pod.mutable_status());
  }

  void DropDisabled(core::v1::Pod& pod, const DisabledFields& disabled, const FieldPath& root) const override {
    disabled.DropFromPod(*pod.mutable_spec(), root("spec"));
  }

  void DropDisabledStatus(core::v1::Pod& pod, const DisabledFields& disabled, const FieldPath& root) const override {
    disabled.DropFromPodStatus(*pod.mutable_status(), root("status"));
  }

  Result<> PrepareObject(core::v1::Pod& pod, const core::v1::Pod* old, Change& change) const override {
    const std::string& subresource = change.call.request.subresource;
    if (subresource == "binding") return {};
    if (old != nullptr) {
      if (subresource == kEphemeralContainersSubresource) SKIFF_TRY(PrepareEphemeralContainersUpdate(pod, *old));
      if (subresource == kResizeSubresource) SKIFF_TRY(PrepareResize(pod, *old));
      if (!SameMessage(pod.spec(), old->spec())) RaiseGeneration(*pod.mutable_metadata());
      return {};
    }
    RaiseGeneration(*pod.mutable_metadata());
    MergeLabelKeys(*pod.mutable_spec(), pod.metadata().labels());
    CopyAppArmorAnnotationsToFields(pod);
    SetFirstPodStatus(pod, change.registry.clock().Now());
    return {};
  }

  void PrepareStatus(core::v1::Pod& pod, const core::v1::Pod& old) const override {
    FillIn(pod.mutable_status()->mutable_qos_class(), old.status().qos_class());
    KeepObservedGenerations(*pod.mutable_status(), old.status());
  }

  void Check(const core::v1::Pod& pod, const FieldPath& root) const override {
    const FieldPath at = root("spec");
    ValidatePodSpec(pod.spec(), at);
    if (!pod.spec().node_name().empty() && !pod.spec().scheduling_gates().empty()) {
      at("nodeName").Forbidden("cannot be set until all schedulingGates have been cleared");
    }
    ForEachContainer(pod.spec(), at, [](const core::v1::Container& container, const FieldPath& here) {
      if (Trim(container.image()) != container.image())
        here("image").Invalid(container.image(), "must not have leading or trailing whitespace");
    });
    ValidatePodAnnotations(pod.metadata().annotations(), pod.spec(), root("metadata.annotations"));
  }

  void CheckCreate(const core::v1::Pod& pod, const FieldPath& root) const override {
    ValidateEphemeralClaimNames(pod, root("spec"));
    ValidateProjectedTokens(pod.spec(), root("spec"));
    ValidateSeccompAgreement(pod.metadata().annotations(), pod.spec(), root("spec"));
    ValidateAppArmorAgreement(pod.metadata().annotations(), pod.spec(), root("spec"));
    if (!pod.spec().ephemeral_containers().empty())
      root("spec.ephemeralContainers").Forbidden("cannot be set on create");
  }

  void CheckSubresourceUpdate(std::string_view name, const core::v1::Pod& pod, const core::v1::Pod& old,
                              const FieldPath& root) const override {
    const FieldPath at = root("spec");
    if (name == kEphemeralContainersSubresource) return ValidateEphemeralContainersUpdate(pod.spec(), old.spec(), at);
    if (name != kResizeSubresource || pod.metadata().generation() == old.metadata().generation()) return;
    if (const std::string qos_class = QosClassOf(old.spec()); qos_class != QosClassOf(pod.spec()))
      at.Invalid(qos_class, "Pod QOS Class may not change as a result of resizing");
    ValidateResize(pod.spec(), old, at);
  }

  void CheckUpdate(const core::v1::Pod& pod, const core::v1::Pod& old, const FieldPath& root) const override {
    ValidateFixedPodAnnotations(pod.metadata().annotations(), old.metadata().annotations(),
                                root("metadata.annotations"));
    // Every change to the spec raises the generation, but for a binding, which has rules of its own.
    if (pod.metadata().generation() == old.metadata().generation()) return;
    const FieldPath at = root("spec");
    constexpr std::string_view kFixedSet = "pod updates may not add or remove containers";
    if (pod.spec().containers_size() != old.spec().containers_size()) return at("containers").Forbidden(kFixedSet);
    if (pod.spec().init_containers_size() != old.spec().init_containers_size())
      return at("initContainers").Forbidden(kFixedSet);
    ValidateDeadlineUpdate(pod.spec(), old.spec(), at("activeDeadlineSeconds"));
    ValidateListUpdates(pod.spec(), old.spec(), at);
    if (!old.spec().scheduling_gates().empty()) ValidateNarrowedPlacement(pod.spec(), old.spec(), at);
    if (EquivalentMessages(WithoutAllowedChanges(pod.spec(), old.spec()), old.spec())) return;
    at.Forbidden(
        "pod updates may not change fields other than the containers' images, `spec.activeDeadlineSeconds`, "
        "`spec.tolerations` (by adding) and `spec.schedulingGates` (by removing)");
  }

  void CheckStatus(const core::v1::Pod& pod, const core::v1::Pod& old, const FieldPath& at) const override {
    ValidatePodStatusUpdate(pod, old, at);
    ValidateFixedPodAnnotations(pod.metadata().annotations(), old.metadata().annotations(),
                                at.Root()("metadata.annotations"));
  }

  void Warn(const core::v1::Pod& pod, const core::v1::Pod* old, Call& call) const override {
    if (old != nullptr) return;
    WarnAboutHostname(pod.metadata(), call);
    WarnAboutPodSpec(pod.spec(), "spec", call);
  }
};

class PodTemplateStrategy final : public TypedStrategy<core::v1::PodTemplate> {
 public:
  PodTemplateStrategy() : TypedStrategy({.delete_returns_object = true}) {}

 private:
  void SetDefaults(Object& object) const override { DefaultPodSpec(*object.mutable_template_()->mutable_spec()); }

  void DropDisabled(Object& object, const DisabledFields& disabled, const FieldPath& root) const override {
    disabled.DropFromPod(*object.mutable_template_()->mutable_spec(), root("template.spec"));
  }

  Result<> PrepareObject(Object& object, const Object* old, Change& /*change*/) const override {
    if (old == nullptr || !SameMessage(object.template_(), old->template_()))
      RaiseGeneration(*object.mutable_metadata());
    return {};
  }

  bool RechecksNamePrefix() const override { return false; }

  void Check(const Object& object, const FieldPath& root) const override {
    ValidatePodTemplate(object.template_(), root("template"));
  }
};

}  // namespace

StrategyPtr PodStrategies(const api::Resource& resource) {
  return StrategyAmong<PodStrategy, PodTemplateStrategy>(resource);
}

}  // namespace skiff::apiserver
