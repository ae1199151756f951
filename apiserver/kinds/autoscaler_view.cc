#include "apiserver/kinds/autoscaler_view.h"

#include <array>
#include <cctype>

#include "api/codec.h"
#include "base/text.h"
#include "proto/autoscaling/v1/autoscaling.pb.h"
#include "proto/autoscaling/v2/autoscaling.pb.h"

namespace skiff::apiserver {
namespace {

// Where one fact lies within a metric's source, in each version.
struct MetricFact {
  std::string_view v2;
  std::string_view v1;
  std::string_view only_in;  // The one kind of source that spells it so. Such facts come first.
};

constexpr auto kMetricFacts = std::to_array<MetricFact>({
    {"describedObject", "target", "object"},
    {"target.averageValue", "averageValue", "object"},
    {"current.averageValue", "averageValue", "object"},
    {"metric.selector", "metricSelector", "external"},
    {"metric.selector", "selector"},
    {"metric.name", "metricName"},
    {"name", "name"},
    {"container", "container"},
    {"target.value", "targetValue"},
    {"target.averageValue", "targetAverageValue"},
    {"target.averageUtilization", "targetAverageUtilization"},
    {"current.value", "currentValue"},
    {"current.averageValue", "currentAverageValue"},
    {"current.averageUtilization", "currentAverageUtilization"},
});

enum class MetricForm { kV1, kV2Spec, kV2Status };

api::JsonObject& ObjectWithin(api::Json& value) {
  return value.is_object() ? value.get_object() : value.emplace_object();
}

void PutAtPath(api::Json& root, std::string_view path, api::Json value) {
  api::Json* place = &root;
  for (const std::string_view key : Split(path, '.')) place = &ObjectWithin(*place)[key];
  *place = std::move(value);
}

// Removes and returns a member of the object at `path`. Null if there is none.
api::Json TakeMember(api::Json& root, std::string_view path, std::string_view key) {
  api::Json* place = &root;
  for (const std::string_view step : Split(path, '.')) place = &ObjectWithin(*place)[step];
  api::Json value = std::move(ObjectWithin(*place)[key]);
  place->get_object().erase(key);
  return value;
}

api::Json ConvertMetricSource(std::string_view kind, const api::Json& source, MetricForm form) {
  api::Json converted = api::JsonObject();
  std::vector<std::string_view> placed;
  for (const MetricFact& fact : kMetricFacts) {
    if ((!fact.only_in.empty() && fact.only_in != kind) || Contains(placed, fact.v2)) continue;
    if (form != MetricForm::kV1 && fact.v2.starts_with(form == MetricForm::kV2Spec ? "current." : "target.")) continue;
    placed.push_back(fact.v2);
    if (const api::Json* value = api::Find(source, form == MetricForm::kV1 ? fact.v2 : fact.v1)) {
      PutAtPath(converted, form == MetricForm::kV1 ? fact.v1 : fact.v2, *value);
    }
  }
  if (form != MetricForm::kV2Spec) return converted;
  const auto has = [&](std::string_view path) { return api::Find(converted, path) != nullptr; };
  const char* absolute = has("target.averageValue") ? "AverageValue" : "Value";
  PutAtPath(converted, "target.type", has("target.averageUtilization") ? "Utilization" : absolute);
  return converted;
}

api::JsonArray ConvertMetrics(const api::Json& metrics, MetricForm form) {
  api::JsonArray converted;
  if (!metrics.is_array()) return converted;
  for (const api::Json& metric : metrics.get_array()) {
    if (!metric.is_object()) continue;
    api::JsonObject out;
    for (const auto& [key, value] : metric.get_object())
      out[key] = value.is_object() ? ConvertMetricSource(key, value, form) : value;
    converted.push_back(std::move(out));
  }
  return converted;
}

// The behavior annotation starts its keys with capitals.
api::Json WithKeyInitials(const api::Json& value, bool capitals) {
  if (value.is_array()) {
    api::JsonArray items;
    for (const api::Json& item : value.get_array()) items.push_back(WithKeyInitials(item, capitals));
    return items;
  }
  if (!value.is_object()) return value;
  api::JsonObject members;
  for (const auto& member : value.get_object()) {
    std::string key(member.key());
    const auto initial = static_cast<unsigned char>(key[0]);
    if (!key.empty()) key[0] = static_cast<char>(capitals ? std::toupper(initial) : std::tolower(initial));
    members[key] = WithKeyInitials(member.value(), capitals);
  }
  return members;
}

const api::Json* CpuUtilizationOf(const api::Json& metric, std::string_view path) {
  return api::TextAt(metric, "resource.name") == "cpu" ? api::Find(metric, path) : nullptr;
}

}  // namespace

Result<std::string> AutoscalerAsV1(std::string_view v2) {
  api::Json object = api::ToJson(api::TypeOf<autoscaling::v2::HorizontalPodAutoscaler>(), v2);
  PutAtPath(object, "apiVersion", "autoscaling/v1");
  api::Json annotations = TakeMember(object, "metadata", "annotations");
  const auto annotate = [&](std::string_view key, const api::Json& value) {
    if (!value.is_null() && value != api::JsonArray()) ObjectWithin(annotations)[key] = api::JsonText(value);
  };

  api::JsonArray metrics = ConvertMetrics(TakeMember(object, "spec", "metrics"), MetricForm::kV1);
  for (auto* metric = metrics.begin(); metric != metrics.end(); ++metric) {
    if (const api::Json* target = CpuUtilizationOf(*metric, "resource.targetAverageUtilization")) {
      PutAtPath(object, "spec.targetCPUUtilizationPercentage", *target);
      metrics.erase(metric);
      break;
    }
  }
  const api::JsonArray current = ConvertMetrics(TakeMember(object, "status", "currentMetrics"), MetricForm::kV1);
  for (const api::Json& metric : current) {
    if (const api::Json* used = CpuUtilizationOf(metric, "resource.currentAverageUtilization")) {
      PutAtPath(object, "status.currentCPUUtilizationPercentage", *used);
    }
  }
  annotate(kAutoscalerMetrics, metrics);
  annotate(kAutoscalerCurrentMetrics, current);
  annotate(kAutoscalerBehavior, WithKeyInitials(TakeMember(object, "spec", "behavior"), /*capitals=*/true));
  annotate(kAutoscalerConditions, TakeMember(object, "status", "conditions"));
  PutAtPath(object, "metadata.annotations", std::move(annotations));
  return api::FromJson(api::TypeOf<autoscaling::v1::HorizontalPodAutoscaler>(), object);
}

Result<std::string> AutoscalerAsV2(std::string_view v1) {
  api::Json object = api::ToJson(api::TypeOf<autoscaling::v1::HorizontalPodAutoscaler>(), v1);
  PutAtPath(object, "apiVersion", "autoscaling/v2");
  const auto annotated = [&](std::string_view key) -> Result<api::Json> {
    const api::Json text = TakeMember(object, "metadata.annotations", key);
    if (!text.is_string()) return api::Json();
    Result<api::Json> parsed = api::ParseJson(text.get_string());
    return parsed.ok() ? std::move(parsed) : Within(key, parsed.error());
  };
  const auto cpu_metric = [](std::string_view path, const api::Json& percentage) {
    api::Json metric;
    PutAtPath(metric, "type", "Resource");
    PutAtPath(metric, "resource.name", "cpu");
    PutAtPath(metric, path, percentage);
    return metric;
  };

  api::Json metrics = SKIFF_TRY(annotated(kAutoscalerMetrics));
  if (const api::Json target = TakeMember(object, "spec", "targetCPUUtilizationPercentage"); !target.is_null()) {
    (metrics.is_array() ? metrics.get_array() : metrics.emplace_array())
        .push_back(cpu_metric("resource.targetAverageUtilization", target));
  }
  api::Json current = SKIFF_TRY(annotated(kAutoscalerCurrentMetrics));
  if (const api::Json used = TakeMember(object, "status", "currentCPUUtilizationPercentage");
      !used.is_null() && current.is_null()) {
    current.emplace_array().push_back(cpu_metric("resource.currentAverageUtilization", used));
  }
  const api::Json behavior = SKIFF_TRY(annotated(kAutoscalerBehavior));
  api::Json conditions = SKIFF_TRY(annotated(kAutoscalerConditions));
  PutAtPath(object, "spec.metrics", ConvertMetrics(metrics, MetricForm::kV2Spec));
  PutAtPath(object, "spec.behavior", WithKeyInitials(behavior, /*capitals=*/false));
  PutAtPath(object, "status.currentMetrics", ConvertMetrics(current, MetricForm::kV2Status));
  PutAtPath(object, "status.conditions", std::move(conditions));
  return api::FromJson(api::TypeOf<autoscaling::v2::HorizontalPodAutoscaler>(), object);
}

}  // namespace skiff::apiserver
