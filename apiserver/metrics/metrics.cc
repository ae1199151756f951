#include "apiserver/metrics/metrics.h"

#include <algorithm>
#include <functional>
#include <optional>
#include <string>
#include <utility>

#include "api/codec.h"
#include "api/quantity.h"
#include "api/status.h"
#include "apiserver/metrics/pod_usage.h"
#include "apiserver/verbs/selection.h"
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
  const Selection selection = SKIFF_TRY(Selection::Of(request, measured));
  for (const Bytes& object : selection.Read(registry.store())) {
    if (std::optional<std::string> usage = measure(*object)) response.items.push_back(Share(*std::move(usage)));
  }
  return response;
}

Result<client::Response> ServePodMetrics(const Registry& registry, PodUsageReader& reader, const Call& call,
                                         const Kind& kind) {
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
NodeUsage UsageOfNode(const Registry& registry, PodUsageReader& reader, const std::string& name) {
  const auto add = [](int64_t& sum, int64_t amount) { sum += std::min(amount, INT64_MAX - sum); };
  const api::Resource& pods = api::ResourceOf<core::v1::Pod>();
  const auto on_node = api::FieldSelector::Parse(pods, "spec.nodeName=" + name).value();
  NodeUsage node;
  for (const Bytes& stored : Selection::Of(pods, "", {}, on_node).Read(registry.store())) {
    std::optional<metrics::v1beta1::PodMetrics> usage =
        reader.Measure(api::Decode<core::v1::Pod>(api::WithoutManagedFields(*stored)));
    if (!usage) continue;
    for (metrics::v1beta1::ContainerMetrics& container : *usage->mutable_containers()) {
      add(node.milli_cpu, api::MilliValue((*container.mutable_usage())["cpu"].text()).value_or(0));
      add(node.memory_bytes, api::WholeValue((*container.mutable_usage())["memory"].text()).value_or(0));
    }
  }
  return node;
}

Result<client::Response> ServeNodeMetrics(const Registry& registry, PodUsageReader& reader, const Call& call,
                                          const Kind& kind) {
  return ServeMetricsOf(registry, api::ResourceOf<core::v1::Node>(), call, kind, [&](const std::string& node) {
    const meta::v1::ObjectMeta source = api::MetaView(node).Decode();
    const NodeUsage used = UsageOfNode(registry, reader, source.name());
    metrics::v1beta1::NodeMetrics usage;
    usage.mutable_metadata()->set_name(source.name());
    *usage.mutable_metadata()->mutable_labels() = source.labels();
    *usage.mutable_metadata()->mutable_creation_timestamp() = *usage.mutable_timestamp() =
        api::Timestamp(registry.clock().Now());
    usage.set_window("0s");
    (*usage.mutable_usage())["cpu"].set_text(api::MilliQuantity(used.milli_cpu));
    (*usage.mutable_usage())["memory"].set_text(api::BinaryQuantity(used.memory_bytes));
    return api::Encode(usage);
  });
}

}  // namespace

bool IsMetricsResource(const api::Resource& resource) { return resource.id.group == "metrics.k8s.io"; }

void InstallMetricsApi(Registry& registry) {
  const auto handler = [&registry, loads = ViewServiceLoads(registry.store())](auto serve) {
    return [&registry, loads, serve](Call& call, const Kind& kind) {
      PodUsageReader reader(registry, loads->Get());
      return serve(registry, reader, call, kind);
    };
  };
  registry.AddHandler("pods.metrics.k8s.io", handler(ServePodMetrics));
  registry.AddHandler("nodes.metrics.k8s.io", handler(ServeNodeMetrics));
}

}  // namespace skiff::apiserver
