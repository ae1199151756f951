#include "controllers/autoscaler/custom_metrics.h"

#include "api/aggregation.h"
#include "api/conditions.h"
#include "api/quantity.h"
#include "api/selector/selector.h"
#include "net/http/url.h"
#include "proto/apiregistration/v1/api_service.pb.h"
#include "proto/core/v1/namespace.pb.h"

namespace skiff::controllers {
namespace {

constexpr char kCustomMetricsGroup[] = "custom.metrics.k8s.io";

// The newest that is available, or else that is registered.
Result<std::string> CustomMetricsVersion(const Cache& cache) {
  using apiregistration::v1::APIService;
  std::string registered;
  for (const char* version : {"v1beta2", "v1beta1"}) {
    const Object* found = cache.Find(KeyFor<APIService>("", api::ApiServiceName(kCustomMetricsGroup, version)));
    if (found == nullptr) continue;
    if (api::Holds(found->Decode<APIService>().status().conditions(), "Available")) return version;
    registered = version;
  }
  if (!registered.empty()) return registered;
  return Fail(Reason::kNotFound, "no custom metrics API ({}) registered", kCustomMetricsGroup);
}

Result<std::string> SelectorOfMetric(const autoscaling::v2::MetricIdentifier& metric) {
  if (!metric.has_selector()) return "";
  const api::LabelSelector selector = SKIFF_TRY(api::LabelSelector::From(metric.selector()));
  return selector.Text();
}

Result<MetricValues> FetchMetricValues(const Context& context, client::Request request) {
  const client::Response response = SKIFF_TRY(context.read(std::move(request)));
  if (!response.object) return MetricValues();
  const api::Json list = api::ToJson(response.type, *response.object);
  MetricValues values;
  for (const api::Json& item : api::ArrayAt(list, "items")) {
    const api::Json* value = api::Find(item, "value");
    const bool is_number = value != nullptr && value->is_number();
    const int64_t thousandths =
        SKIFF_TRY(api::MilliValue(is_number ? api::JsonText(*value) : std::string(api::TextAt(item, "value"))));
    values.emplace(api::TextAt(item, "describedObject.name"), static_cast<double>(thousandths));
  }
  return values;
}

Result<MetricValues> FetchCustomMetric(const Context& context, const autoscaling::v2::MetricSpec& metric,
                                       const std::string& namespace_name, const std::string& pod_selector) {
  const bool of_pods = metric.type() == "Pods";
  const auto& id = of_pods ? metric.pods().metric() : metric.object().metric();
  const std::string version = SKIFF_TRY(CustomMetricsVersion(context.cache));
  client::Request request{.resource = {kCustomMetricsGroup, version, "pods"},
                          .namespace_name = namespace_name,
                          .name = "*",
                          .subresource = id.name()};
  const std::string selector = SKIFF_TRY(SelectorOfMetric(id));
  if (!selector.empty()) request.body = "metricLabelSelector=" + net::Escape(selector);
  if (of_pods) {
    request.list.label_selector = pod_selector;
    return FetchMetricValues(context, std::move(request));
  }
  const auto& object = metric.object().described_object();
  const api::Resource* resource = context.cache.ResourceOfKind(object.api_version(), object.kind());
  if (resource == nullptr)
    return Fail(Reason::kNotFound, "no matches for kind {:?} in version {:?}", object.kind(), object.api_version());
  request.resource.name = resource->id.Qualified();
  request.name = object.name();
  // Whichever namespace is named, the metric is that of the autoscaler's own.
  if (resource == &api::ResourceOf<core::v1::Namespace>()) {
    request.resource.name = "metrics";
    request.name = std::exchange(request.subresource, {});
  }
  MetricValues values = SKIFF_TRY(FetchMetricValues(context, std::move(request)));
  if (values.size() == 1) return values;
  return Fail(Reason::kInternalError, "the custom metrics API server returned {} results when we asked for exactly one",
              values.size());
}

Result<MetricValues> FetchExternalMetric(const Context& context, const autoscaling::v2::MetricIdentifier& id,
                                         const std::string& namespace_name) {
  client::Request request{.verb = client::Verb::kList,
                          .resource = {"external.metrics.k8s.io", "v1beta1", id.name()},
                          .namespace_name = namespace_name};
  request.list.label_selector = SKIFF_TRY(SelectorOfMetric(id));
  return FetchMetricValues(context, std::move(request));
}

}  // namespace

bool IsAggregatedMetric(const autoscaling::v2::MetricSpec& metric) {
  return metric.type() == "Pods" || metric.type() == "Object" || metric.type() == "External";
}

Result<MetricValues> ReadAggregatedMetric(const Context& context, const autoscaling::v2::MetricSpec& metric,
                                          const std::string& namespace_name, const std::string& pod_selector) {
  const bool external = metric.type() == "External";
  Result<MetricValues> values = external ? FetchExternalMetric(context, metric.external().metric(), namespace_name)
                                         : FetchCustomMetric(context, metric, namespace_name, pod_selector);
  const std::string_view source = external ? "external" : "custom";
  if (!values.ok()) return Within(fmt::format("unable to fetch metrics from {} metrics API", source), values.error());
  if (values->empty()) return Fail(Reason::kNotFound, "no metrics returned from {} metrics API", source);
  return values;
}

}  // namespace skiff::controllers
