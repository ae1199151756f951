#include <algorithm>

#include "api/quantity.h"
#include "apiserver/kinds/pod_defaults.h"
#include "apiserver/kinds/strategies.h"
#include "apiserver/registry/registry.h"
#include "apiserver/validation/addresses.h"
#include "apiserver/validation/pod_spec.h"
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
  for (const auto& container : spec.containers()) weigh(container.resources());
  for (const auto& container : spec.init_containers()) weigh(container.resources());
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
  const bool all_kept = std::ranges::all_of(old.tolerations(), [&](const auto& before) {
    return std::ranges::any_of(spec.tolerations(), [&](const auto& now) { return identity(now) == identity(before); });
  });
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
  api::StringMap kept;
  for (const auto& entry : spec.node_selector()) {
    if (old.node_selector().contains(entry.first)) kept.insert(entry);
  }
  *spec.mutable_node_selector() = std::move(kept);
  spec.clear_affinity();
  if (old.has_affinity()) *spec.mutable_affinity() = old.affinity();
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
    if (pod.has_status()) AlignPodAddresses(*pod.mutable_status());
  }

  Result<> PrepareObject(core::v1::Pod& pod, const core::v1::Pod* old, Change& change) const override {
    if (change.call.request.subresource == "binding") return {};
    if (old != nullptr) {
      if (!SameMessage(pod.spec(), old->spec())) RaiseGeneration(*pod.mutable_metadata());
      return {};
    }
    RaiseGeneration(*pod.mutable_metadata());
    SetFirstPodStatus(pod, change.registry.clock().Now());
    return {};
  }

  void PrepareStatus(core::v1::Pod& pod, const core::v1::Pod& old) const override {
    FillIn(pod.mutable_status()->mutable_qos_class(), old.status().qos_class());
  }

  void Check(const core::v1::Pod& pod, const FieldPath& root) const override {
    const FieldPath at = root("spec");
    ValidatePodSpec(pod.spec(), at);
    if (!pod.spec().ephemeral_containers().empty()) at("ephemeralContainers").Forbidden("cannot be set on create");
    if (!pod.spec().node_name().empty() && !pod.spec().scheduling_gates().empty()) {
      at("nodeName").Forbidden("cannot be set until all schedulingGates have been cleared");
    }
    ForEachAt(pod.spec().containers(), at, "containers",
              [](const core::v1::Container& container, const FieldPath& here) {
                if (Trim(container.image()) == container.image()) return;
                here("image").Invalid(container.image(), "must not have leading or trailing whitespace");
              });
    const auto cost = pod.metadata().annotations().find("controller.kubernetes.io/pod-deletion-cost");
    if (cost != pod.metadata().annotations().end() && !ParseInteger<int32_t>(cost->second)) {
      root("metadata.annotations").Key(cost->first).Invalid(cost->second, "must be a 32bit integer");
    }
  }

  void CheckUpdate(const core::v1::Pod& pod, const core::v1::Pod& old, const FieldPath& root) const override {
    // Every change to the spec raises the generation, but for a binding, which has rules of its own.
    if (pod.metadata().generation() == old.metadata().generation()) return;
    const FieldPath at = root("spec");
    constexpr std::string_view kFixedSet = "pod updates may not add or remove containers";
    if (pod.spec().containers_size() != old.spec().containers_size()) return at("containers").Forbidden(kFixedSet);
    if (pod.spec().init_containers_size() != old.spec().init_containers_size())
      return at("initContainers").Forbidden(kFixedSet);
    ValidateDeadlineUpdate(pod.spec(), old.spec(), at("activeDeadlineSeconds"));
    ValidateListUpdates(pod.spec(), old.spec(), at);
    if (SameMessage(WithoutAllowedChanges(pod.spec(), old.spec()), old.spec())) return;
    at.Forbidden(
        "pod updates may not change fields other than the containers' images, `spec.activeDeadlineSeconds`, "
        "`spec.tolerations` (by adding) and `spec.schedulingGates` (by removing)");
  }

  void CheckStatus(const core::v1::Pod& pod, const core::v1::Pod& old, const FieldPath& at) const override {
    at("qosClass").Immutable(pod.status().qos_class() == old.status().qos_class());
    ForEachAt(pod.status().conditions(), at, "conditions", [](const auto& condition, const FieldPath& here) {
      here("type").Satisfies(condition.type(), api::CheckQualifiedName);
    });
    ForEachAt(pod.status().pod_ips(), at, "podIPs",
              [](const auto& address, const FieldPath& here) { here.Satisfies(address.ip(), CheckIpAddress); });
  }

  void Warn(const core::v1::Pod& pod, const core::v1::Pod* old, Call& call) const override {
    if (old == nullptr) WarnAboutPodSpec(pod.spec(), "spec", call);
  }
};

class PodTemplateStrategy final : public TypedStrategy<core::v1::PodTemplate> {
 public:
  PodTemplateStrategy() : TypedStrategy({.delete_returns_object = true}) {}

 private:
  void SetDefaults(Object& object) const override { DefaultPodSpec(*object.mutable_template_()->mutable_spec()); }

  Result<> PrepareObject(Object& object, const Object* old, Change& /*change*/) const override {
    if (old == nullptr || !SameMessage(object.template_(), old->template_()))
      RaiseGeneration(*object.mutable_metadata());
    return {};
  }

  void Check(const Object& object, const FieldPath& root) const override {
    ValidatePodTemplate(object.template_(), root("template"));
  }
};

}  // namespace

StrategyPtr PodStrategies(const api::Resource& resource) {
  return StrategyAmong<PodStrategy, PodTemplateStrategy>(resource);
}

}  // namespace skiff::apiserver
