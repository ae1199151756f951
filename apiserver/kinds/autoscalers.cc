#include <algorithm>

#include "api/codec.h"
#include "api/quantity.h"
#include "apiserver/kinds/autoscaler_view.h"
#include "apiserver/kinds/strategies.h"
#include "apiserver/validation/pod_spec.h"
#include "base/text.h"
#include "proto/autoscaling/v2/autoscaling.pb.h"

namespace skiff::apiserver {
namespace {

void AddScalingPolicy(autoscaling::v2::HPAScalingRules& rules, const char* type, int32_t value) {
  autoscaling::v2::HPAScalingPolicy& policy = *rules.add_policies();
  policy.set_type(type);
  policy.set_value(value);
  policy.set_period_seconds(15);
}

void DropTolerances(autoscaling::v2::HorizontalPodAutoscaler& autoscaler, const DisabledFields& disabled,
                    const FieldPath& root) {
  if (!autoscaler.spec().has_behavior()) return;
  const auto drop = [&](autoscaling::v2::HPAScalingRules& rules, const FieldPath& at) {
    if (rules.has_tolerance()) disabled.Drop(rules, "tolerance", "HPAConfigurableTolerance", at);
  };
  drop(*autoscaler.mutable_spec()->mutable_behavior()->mutable_scale_up(), root("spec.behavior.scaleUp"));
  drop(*autoscaler.mutable_spec()->mutable_behavior()->mutable_scale_down(), root("spec.behavior.scaleDown"));
}

void DefaultScalingBehavior(autoscaling::v2::HorizontalPodAutoscalerBehavior& behavior) {
  autoscaling::v2::HPAScalingRules& up = *behavior.mutable_scale_up();
  up.set_stabilization_window_seconds(up.stabilization_window_seconds());
  if (up.policies().empty()) {
    AddScalingPolicy(up, "Pods", 4);
    AddScalingPolicy(up, "Percent", 100);
  }
  autoscaling::v2::HPAScalingRules& down = *behavior.mutable_scale_down();
  if (down.policies().empty()) AddScalingPolicy(down, "Percent", 100);
  for (auto* rules : {&up, &down}) {
    if (!rules->has_select_policy()) rules->set_select_policy("Max");
  }
}

void DefaultAutoscalerSpec(autoscaling::v2::HorizontalPodAutoscalerSpec& spec) {
  if (!spec.has_min_replicas()) spec.set_min_replicas(1);
  if (spec.has_behavior()) DefaultScalingBehavior(*spec.mutable_behavior());
  if (!spec.metrics().empty()) return;
  autoscaling::v2::MetricSpec& metric = *spec.add_metrics();
  metric.set_type("Resource");
  metric.mutable_resource()->set_name("cpu");
  metric.mutable_resource()->mutable_target()->set_type("Utilization");
  metric.mutable_resource()->mutable_target()->set_average_utilization(80);
}

void ValidateScaledReference(const autoscaling::v2::CrossVersionObjectReference& reference, const FieldPath& at) {
  at("kind").PresentAnd(reference.kind(), api::CheckPathSegment);
  at("name").PresentAnd(reference.name(), api::CheckPathSegment);
  if (std::ranges::count(reference.api_version(), '/') > 1)
    at("apiVersion").Invalid(reference.api_version(), "must be a version, or a group and a version");
}

void ValidateMetricTarget(const autoscaling::v2::MetricTarget& target, const FieldPath& at) {
  at("type").Present(target.type());
  if (target.type() != "Utilization" && target.type() != "Value" && target.type() != "AverageValue") {
    at("type").Invalid(target.type(), "must be either Utilization, Value, or AverageValue");
  }
  const auto positive = [](const meta::v1::Quantity& amount, const FieldPath& here) {
    if (std::is_lteq(api::CompareQuantities(amount.text(), "0"))) here.Invalid(amount.text(), "must be positive");
  };
  if (target.has_value()) positive(target.value(), at("value"));
  if (target.has_average_value()) positive(target.average_value(), at("averageValue"));
  if (target.has_average_utilization()) at("averageUtilization").AtLeast(target.average_utilization(), 1);
}

void ValidateResourceMetric(const auto& source, const FieldPath& at) {
  at("name").Present(source.name());
  ValidateMetricTarget(source.target(), at("target"));
  if (source.target().has_average_utilization() != source.target().has_average_value()) return;
  if (source.target().has_average_value())
    return at("target.averageValue").Forbidden("may not be set beside a utilization");
  at("target.averageUtilization").Required("must set either a target raw value or a target utilization");
}

void ValidateNamedMetric(const auto& source, bool takes_total, const FieldPath& at) {
  at("metric.name").PresentAnd(source.metric().name(), api::CheckPathSegment);
  ValidateMetricTarget(source.target(), at("target"));
  if (!source.target().has_average_value() && !(takes_total && source.target().has_value()))
    at("target.averageValue").Required();
}

void ValidateMetricSpec(const autoscaling::v2::MetricSpec& metric, const FieldPath& at) {
  at("type").Present(metric.type());
  const bool known = at("type").OneOf(metric.type(), {"ContainerResource", "External", "Object", "Pods", "Resource"});
  const auto in_use = [&](std::string_view type, bool present, std::string_view field) {
    if (metric.type() == type && !present) at(field).Required("must populate information for the given metric source");
    if (known && metric.type() != type && present) at(field).Forbidden("must populate the given metric source only");
    return present && metric.type() == type;
  };
  if (in_use("Resource", metric.has_resource(), "resource")) ValidateResourceMetric(metric.resource(), at("resource"));
  if (in_use("Pods", metric.has_pods(), "pods")) ValidateNamedMetric(metric.pods(), /*takes_total=*/false, at("pods"));
  if (in_use("External", metric.has_external(), "external")) {
    ValidateNamedMetric(metric.external(), /*takes_total=*/true, at("external"));
    if (metric.external().target().has_value() && metric.external().target().has_average_value())
      at("external.target.value").Forbidden("may not be set beside an averageValue");
  }
  if (in_use("Object", metric.has_object(), "object")) {
    ValidateScaledReference(metric.object().described_object(), at("object.describedObject"));
    ValidateNamedMetric(metric.object(), /*takes_total=*/true, at("object"));
  }
  if (in_use("ContainerResource", metric.has_container_resource(), "containerResource")) {
    ValidateResourceMetric(metric.container_resource(), at("containerResource"));
    const std::string& resource = metric.container_resource().name();
    if (!resource.empty() && at("containerResource.name").Satisfies(resource, api::CheckQualifiedName))
      ValidateContainerResourceName(resource, at("containerResource.name"));
    at("containerResource.container").PresentAnd(metric.container_resource().container(), api::CheckDnsLabel);
  }
}

void ValidateScalingRules(const autoscaling::v2::HPAScalingRules& rules, const FieldPath& at) {
  at("stabilizationWindowSeconds").Between(rules.stabilization_window_seconds(), 0, 3600);
  at("selectPolicy").OneOf(rules.select_policy(), {"Disabled", "Max", "Min"});
  // This is how an empty list is decoded.
  if (rules.policies_size() == 1 && rules.policies(0).ByteSizeLong() == 0) {
    return at("policies").Required("must specify at least one Policy");
  }
  ForEachAt(rules.policies(), at, "policies",
            [](const autoscaling::v2::HPAScalingPolicy& policy, const FieldPath& here) {
              here("type").OneOf(policy.type(), {"Percent", "Pods"});
              here("value").AtLeast(policy.value(), 1);
              here("periodSeconds").Between(policy.period_seconds(), 1, 1800);
            });
}

void ValidateAutoscalerSpec(const autoscaling::v2::HorizontalPodAutoscalerSpec& spec, const FieldPath& at) {
  at("minReplicas").AtLeast(spec.min_replicas(), 1);
  at("maxReplicas").AtLeast(spec.max_replicas(), 1);
  if (spec.max_replicas() < spec.min_replicas()) {
    at("maxReplicas").Invalid(spec.max_replicas(), "must be greater than or equal to `minReplicas`");
  }
  const autoscaling::v2::CrossVersionObjectReference& target = spec.scale_target_ref();
  ValidateScaledReference(target, at("scaleTargetRef"));
  const bool has_group = Contains(target.api_version(), '/') && !target.api_version().starts_with('/');
  if (!has_group && target.kind() != "ReplicationController") {
    at("scaleTargetRef.apiVersion").Invalid(target.api_version(), "apiVersion must specify API group");
  }
  const auto outside_pods = [](const autoscaling::v2::MetricSpec& metric) {
    return metric.has_object() || metric.has_external();
  };
  if (spec.min_replicas() == 0 && std::ranges::none_of(spec.metrics(), outside_pods)) {
    at("metrics").Forbidden("scaling to zero needs an Object or External metric");
  }
  ForEachAt(spec.metrics(), at, "metrics", ValidateMetricSpec);
  if (!spec.has_behavior()) return;
  ValidateScalingRules(spec.behavior().scale_up(), at("behavior.scaleUp"));
  ValidateScalingRules(spec.behavior().scale_down(), at("behavior.scaleDown"));
}

template <typename T>
class AutoscalerStatusStrategy : public TypedStrategy<T> {
  bool RechecksNamePrefix() const override { return false; }

  void CheckStatus(const T& autoscaler, const T& /*old*/, const FieldPath& at) const override {
    at("currentReplicas").AtLeast(autoscaler.status().current_replicas(), 0);
    at("desiredReplicas").AtLeast(autoscaler.status().desired_replicas(), 0);
  }
};

class AutoscalerStrategy final : public AutoscalerStatusStrategy<autoscaling::v2::HorizontalPodAutoscaler> {
  void SetDefaults(Object& autoscaler) const override {
    DefaultAutoscalerSpec(*autoscaler.mutable_spec());
    for (const std::string_view key :
         {kAutoscalerMetrics, kAutoscalerBehavior, kAutoscalerCurrentMetrics, kAutoscalerConditions}) {
      autoscaler.mutable_metadata()->mutable_annotations()->erase(std::string(key));
    }
  }

  void DropDisabled(Object& autoscaler, const DisabledFields& disabled, const FieldPath& root) const override {
    DropTolerances(autoscaler, disabled, root);
  }

  void Check(const Object& autoscaler, const FieldPath& root) const override {
    ValidateAutoscalerSpec(autoscaler.spec(), root("spec"));
  }
};

class AutoscalerV1Strategy final : public AutoscalerStatusStrategy<autoscaling::v1::HorizontalPodAutoscaler> {
 public:
  Result<std::string> ToStored(std::string object) const override { return api::Encode(SKIFF_TRY(Defaulted(object))); }
  Result<Bytes> FromStored(Bytes stored) const override { return Share(SKIFF_TRY(AutoscalerAsV1(*stored))); }

 private:
  static Result<autoscaling::v2::HorizontalPodAutoscaler> Defaulted(std::string_view v1) {
    auto autoscaler = api::Decode<autoscaling::v2::HorizontalPodAutoscaler>(SKIFF_TRY(AutoscalerAsV2(v1)));
    DefaultAutoscalerSpec(*autoscaler.mutable_spec());
    return autoscaler;
  }

  static void DropAnnotatedTolerances(Object& autoscaler, const Object* old, const Change& change) {
    const auto has_one = [](const Object& each) {
      const std::string behavior = Lower(api::ValueOf(each.metadata().annotations(), kAutoscalerBehavior));
      return behavior.find("tolerance") != std::string::npos;
    };
    if (!has_one(autoscaler) || (old != nullptr && has_one(*old))) return;
    auto stored = Defaulted(api::Encode(autoscaler));
    if (!stored.ok()) return;
    std::vector<Cause> none;
    DropTolerances(*stored, DisabledFields(change), FieldPath(none));
    const auto shown = api::Decode<Object>(AutoscalerAsV1(api::Encode(*stored)).value_or(""));
    KeepAnnotations(autoscaler, shown, {kAutoscalerBehavior});
  }

  // The annotations belong to the spec or to the status, so a write to one half keeps the other's.
  static void KeepAnnotations(Object& autoscaler, const Object& old, std::initializer_list<std::string_view> keys) {
    api::StringMap& annotations = *autoscaler.mutable_metadata()->mutable_annotations();
    for (const std::string_view key : keys) {
      annotations.erase(std::string(key));
      const std::string_view value = api::ValueOf(old.metadata().annotations(), key);
      if (!value.empty()) annotations[std::string(key)] = value;
    }
  }

  void SetDefaults(Object& autoscaler) const override {
    if (!autoscaler.spec().has_min_replicas()) autoscaler.mutable_spec()->set_min_replicas(1);
  }

  Result<> PrepareObject(Object& autoscaler, const Object* old, Change& change) const override {
    DropAnnotatedTolerances(autoscaler, old, change);
    KeepAnnotations(autoscaler, old != nullptr ? *old : Object::default_instance(),
                    {kAutoscalerCurrentMetrics, kAutoscalerConditions});
    autoscaling::v1::HorizontalPodAutoscalerSpec& spec = *autoscaler.mutable_spec();
    if (!spec.has_target_cpu_utilization_percentage() &&
        api::ValueOf(autoscaler.metadata().annotations(), kAutoscalerMetrics).empty()) {
      spec.set_target_cpu_utilization_percentage(80);
    }
    return {};
  }

  void PrepareStatus(Object& autoscaler, const Object& old) const override {
    KeepAnnotations(autoscaler, old, {kAutoscalerMetrics, kAutoscalerBehavior});
  }

  void Check(const Object& autoscaler, const FieldPath& root) const override {
    const auto stored = Defaulted(api::Encode(autoscaler));
    if (!stored.ok()) return root("metadata.annotations").Invalid(stored.error().message);
    ValidateAutoscalerSpec(stored->spec(), root("spec"));
  }
};

}  // namespace

StrategyPtr AutoscalerStrategies(const api::Resource& resource) {
  return StrategyAmong<AutoscalerStrategy, AutoscalerV1Strategy>(resource);
}

}  // namespace skiff::apiserver
