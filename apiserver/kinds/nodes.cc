// Nodes, and what ranks, runs and protects the pods on them.

#include <array>
#include <set>

#include <fmt/ranges.h>

#include "apiserver/kinds/strategies.h"
#include "apiserver/kinds/system_priority_classes.h"
#include "apiserver/kinds/workload.h"
#include "apiserver/validation/node.h"
#include "proto/core/v1/node.pb.h"
#include "proto/node/v1/runtime_class.pb.h"
#include "proto/policy/v1/policy.pb.h"
#include "proto/scheduling/v1/priority_class.pb.h"

namespace skiff::apiserver {
namespace {

class NodeStrategy final : public TypedStrategy<core::v1::Node> {
 public:
  NodeStrategy() : TypedStrategy({.create_with_status = true}) {}

 private:
  void SetDefaults(Object& node) const override {
    core::v1::NodeSpec& spec = *node.mutable_spec();
    if (!spec.pod_cidr().empty() && (spec.pod_cidrs().empty() || spec.pod_cidrs(0) != spec.pod_cidr())) {
      spec.clear_pod_cidrs();
      spec.add_pod_cidrs(spec.pod_cidr());
    }
    if (!spec.pod_cidrs().empty()) spec.set_pod_cidr(spec.pod_cidrs(0));
    core::v1::NodeStatus& status = *node.mutable_status();
    DefaultResourceList(*status.mutable_capacity());
    DefaultResourceList(*status.mutable_allocatable());
    if (status.allocatable().empty()) *status.mutable_allocatable() = status.capacity();
  }

  void DropDisabled(Object& node, const DisabledFields& disabled, const FieldPath& root) const override {
    if (node.spec().has_config_source())
      disabled.Drop(*node.mutable_spec(), "configSource", "DynamicKubeletConfig", root("spec"));
    DropDisabledStatus(node, disabled, root);
  }

  void DropDisabledStatus(Object& node, const DisabledFields& disabled, const FieldPath& root) const override {
    if (node.status().has_config())
      disabled.Drop(*node.mutable_status(), "config", "DynamicKubeletConfig", root("status"));
  }

  void Check(const Object& node, const FieldPath& root) const override { ValidateNode(node, root); }

  void CheckUpdate(const Object& node, const Object& old, const FieldPath& root) const override {
    const auto set_once = [](const std::string& now, const std::string& before, const FieldPath& at) {
      if (!before.empty() && now != before) at.Forbidden("may not change once it is set");
    };
    const auto cidrs_of = [](const Object& each) { return fmt::to_string(fmt::join(each.spec().pod_cidrs(), ",")); };
    set_once(cidrs_of(node), cidrs_of(old), root("spec.podCIDRs"));
    set_once(node.spec().provider_id(), old.spec().provider_id(), root("spec.providerID"));
    if (node.spec().external_id() != old.spec().external_id()) root("spec.externalID").Forbidden("may not be updated");
  }

  void CheckStatus(const Object& node, const Object& /*old*/, const FieldPath& at) const override {
    ValidateNodeStatus(node.status(), at);
    std::set<std::pair<std::string_view, std::string_view>> seen;
    ForEachAt(node.status().addresses(), at, "addresses", [&](const auto& address, const FieldPath& here) {
      if (!seen.emplace(address.type(), address.address()).second) here.Duplicate(address.address());
    });
  }
};

class PriorityClassStrategy final : public TypedStrategy<scheduling::v1::PriorityClass> {
  void SetDefaults(Object& priority) const override {
    if (!priority.has_preemption_policy()) priority.set_preemption_policy("PreemptLowerPriority");
  }

  Result<> PrepareObject(Object& priority, const Object* /*old*/, Change& /*change*/) const override {
    priority.mutable_metadata()->set_generation(1);
    return {};
  }

  bool RechecksNamePrefix() const override { return false; }

  void Check(const Object& priority, const FieldPath& root) const override {
    if (priority.metadata().name().starts_with("system-")) {
      const SystemPriorityClass* known = FindSystemPriorityClass(priority.metadata().name());
      if (known == nullptr || known->value != priority.value() || priority.global_default())
        root("metadata.name").Forbidden("names that start with 'system-' are reserved for the system's own classes");
    } else if (priority.value() > 1'000'000'000) {
      root("value").Forbidden("maximum allowed value of a user defined priority is 1000000000");
    }
    root("preemptionPolicy").OneOf(priority.preemption_policy(), {"PreemptLowerPriority", "Never"});
  }

  void CheckUpdate(const Object& priority, const Object& old, const FieldPath& root) const override {
    if (priority.value() != old.value()) root("value").Forbidden("may not be changed in an update");
    root("preemptionPolicy").Immutable(priority.preemption_policy() == old.preemption_policy());
  }
};

class RuntimeClassStrategy final : public TypedStrategy<node::v1::RuntimeClass> {
 public:
  RuntimeClassStrategy() : TypedStrategy({.update_needs_version = true, .create_on_update = true}) {}

 private:
  void Check(const Object& runtime, const FieldPath& root) const override {
    root("handler").Satisfies(runtime.handler(), api::CheckDnsLabel);
    ValidateOverhead(runtime.overhead().pod_fixed(), root("overhead"));
    ValidateLabels(runtime.scheduling().node_selector(), root("scheduling.nodeSelector"));
    core::v1::PodSpec placed;
    *placed.mutable_tolerations() = runtime.scheduling().tolerations();
    ValidatePlacement(placed, root("scheduling.tolerations"));  // Kubernetes says "tolerations" twice.
    std::set<std::array<std::string_view, 4>> seen;
    ForEachAt(placed.tolerations(), root, "scheduling.tolerations", [&](const auto& each, const FieldPath& at) {
      if (!seen.insert({each.key(), each.operator_(), each.value(), each.effect()}).second) at.Duplicate(each.key());
    });
  }

  void CheckUpdate(const Object& runtime, const Object& old, const FieldPath& root) const override {
    root("handler").Immutable(runtime.handler() == old.handler());
  }
};

class DisruptionBudgetStrategy final : public SpecStrategy<policy::v1::PodDisruptionBudget> {
 public:
  DisruptionBudgetStrategy() : SpecStrategy({.update_needs_version = true}, api::CheckPathSegment) {}

 private:
  bool RechecksNamePrefix() const override { return false; }

  void Check(const Object& budget, const FieldPath& root) const override {
    const policy::v1::PodDisruptionBudgetSpec& spec = budget.spec();
    const FieldPath at = root("spec");
    if (spec.has_min_available() && spec.has_max_unavailable())
      at.Invalid("minAvailable and maxUnavailable cannot be both set");
    ValidateShare(spec.min_available(), at("minAvailable"));
    ValidateShare(spec.max_unavailable(), at("maxUnavailable"));
    ValidateLabelSelector(spec.selector(), at("selector"));
    if (spec.has_unhealthy_pod_eviction_policy()) {
      at("unhealthyPodEvictionPolicy").OneOf(spec.unhealthy_pod_eviction_policy(), {"AlwaysAllow", "IfHealthyBudget"});
    }
  }

  void CheckStatus(const Object& budget, const Object& /*old*/, const FieldPath& at) const override {
    ValidateConditions(budget.status().conditions(), at);
    at("disruptionsAllowed").AtLeast(budget.status().disruptions_allowed(), 0);
    at("currentHealthy").AtLeast(budget.status().current_healthy(), 0);
    at("desiredHealthy").AtLeast(budget.status().desired_healthy(), 0);
    at("expectedPods").AtLeast(budget.status().expected_pods(), 0);
  }
};

}  // namespace

StrategyPtr SchedulingStrategies(const api::Resource& resource) {
  return StrategyAmong<NodeStrategy, PriorityClassStrategy, RuntimeClassStrategy, DisruptionBudgetStrategy>(resource);
}

}  // namespace skiff::apiserver
