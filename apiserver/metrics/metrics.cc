#include "apiserver/metrics/metrics.h"

#include <algorithm>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "api/codec.h"
#include "api/quantity.h"
#include "api/status.h"
#include "apiserver/metrics/pod_usage.h"
#include "proto/core/v1/node.pb.h"

namespace skiff::apiserver {
namespace {

// The bytes of a stored object's metrics, if it has any.
using MetricsOfObject = std::function<std::optional<std::string>(const std::string& object)>;

Result<client::Response> ServeMetricsOf(const Registry& registry, const api::Resource& measured, const Call& call,
                                        const Kind& kind, const MetricsOfObject& measure) {
  const client::Request& request = call.request;
  client::Response response{.type = kind.resource.type};
  if (request.verb == client::Verb::kGet) {
    const Bytes object = registry.Read(measured, request.namespace_name, request.name);
    std::optional<std::string> usage = object ? measure(*object) : std::nullopt;
    if (!usage) return api::NotFound(kind.resource.id, request.name);
    response.object = Share(*std::move(usage));
    return response;
  }
  const auto labels = SKIFF_TRY(api::LabelSelector::Parse(request.list.label_selector));
  const auto fields = SKIFF_TRY(api::FieldSelector::Parse(measured, request.list.field_selector));
  for (const Bytes& object : registry.ReadAll(measured, request.namespace_name)) {
    if (!labels.Matches(api::MetaView(*object)) || !fields.Matches(*object)) continue;
    if (std::optional<std::string> usage = measure(*object)) response.items.push_back(Share(*std::move(usage)));
  }
  return response;
}

Result<client::Response> ServePodMetrics(const Registry& registry, const Call& call, const Kind& kind) {
  PodUsageReader reader(registry);
  return ServeMetricsOf(registry, api::ResourceOf<core::v1::Pod>(), call, kind, [&](const std::string& pod) {
    const auto usage = reader.Measure(api::Decode<core::v1::Pod>(api::WithoutManagedFields(pod)));
    return usage ? std::optional(api::Encode(*usage)) : std::nullopt;
  });
}

struct NodeUsage {
  int64_t milli_cpu = 0;
  int64_t memory_bytes = 0;
};

// A node uses what its pods do.
std::map<std::string, NodeUsage> UsageByNode(const Registry& registry) {
  const auto add = [](int64_t& sum, int64_t amount) { sum += std::min(amount, INT64_MAX - sum); };
  PodUsageReader reader(registry);
  std::map<std::string, NodeUsage> nodes;
  for (const Bytes& stored : registry.ReadAll(api::ResourceOf<core::v1::Pod>())) {
    const auto pod = api::Decode<core::v1::Pod>(api::WithoutManagedFields(*stored));
    std::optional<metrics::v1beta1::PodMetrics> usage = reader.Measure(pod);
    if (!usage) continue;
    NodeUsage& node = nodes[pod.spec().node_name()];
    for (metrics::v1beta1::ContainerMetrics& container : *usage->mutable_containers()) {
      add(node.milli_cpu, api::MilliValue((*container.mutable_usage())["cpu"].text()).value_or(0));
      add(node.memory_bytes, api::WholeValue((*container.mutable_usage())["memory"].text()).value_or(0));
    }
  }
  return nodes;
}

Result<client::Response> ServeNodeMetrics(const Registry& registry, const Call& call, const Kind& kind) {
  std::map<std::string, NodeUsage> used = UsageByNode(registry);
  return ServeMetricsOf(registry, api::ResourceOf<core::v1::Node>(), call, kind, [&](const std::string& node) {
    const meta::v1::ObjectMeta source = api::MetaView(node).Decode();
    metrics::v1beta1::NodeMetrics usage;
    usage.mutable_metadata()->set_name(source.name());
    *usage.mutable_metadata()->mutable_labels() = source.labels();
    *usage.mutable_metadata()->mutable_creation_timestamp() = *usage.mutable_timestamp() =
        api::Timestamp(registry.clock().Now());
    usage.set_window("0s");
    (*usage.mutable_usage())["cpu"].set_text(api::MilliQuantity(used[source.name()].milli_cpu));
    (*usage.mutable_usage())["memory"].set_text(api::BinaryQuantity(used[source.name()].memory_bytes));
    return api::Encode(usage);
  });
}

}  // namespace

bool IsMetricsResource(const api::Resource& resource) { return resource.id.group == "metrics.k8s.io"; }

void InstallMetricsApi(Registry& registry) {
  registry.AddHandler("pods.metrics.k8s.io",
                      [&registry](Call& call, const Kind& kind) { return ServePodMetrics(registry, call, kind); });
  registry.AddHandler("nodes.metrics.k8s.io",
                      [&registry](Call& call, const Kind& kind) { return ServeNodeMetrics(registry, call, kind); });
}

}  // namespace skiff::apiserver
