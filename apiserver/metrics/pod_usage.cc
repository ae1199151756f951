#include "apiserver/metrics/pod_usage.h"

#include <algorithm>
#include <utility>

#include "api/codec.h"
#include "api/sim/nodes.h"
#include "api/sim/simulation.h"
#include "api/wire.h"
#include "apiserver/verbs/selection.h"
#include "client/node_agent.h"
#include "proto/core/v1/namespace.pb.h"
#include "proto/core/v1/node.pb.h"

namespace skiff::apiserver {
namespace {

bool IsReadyByStatus(const core::v1::PodStatus& status) {
  return std::any_of(status.conditions().begin(), status.conditions().end(),
                     [](const core::v1::PodCondition& condition) {
                       return condition.type() == "Ready" && condition.status() == "True";
                     });
}

bool TakesLoad(const Bytes& pod) {
  return !api::MetaView(*pod).terminating() &&
         IsReadyByStatus(api::Decode<core::v1::PodStatus>(api::wire::Dig(*pod, {core::v1::Pod::kStatusFieldNumber})));
}

}  // namespace

std::optional<metrics::v1beta1::PodMetrics> PodUsageReader::Measure(const core::v1::Pod& pod) {
  std::optional<metrics::v1beta1::PodMetrics> usage;
  if (client::NodeAgent* agent = registry_.options().node_agent) {
    usage = agent->Usage(pod);
  } else if (!IsDown(pod.spec().node_name())) {
    const api::PodScript script = api::ReadPodScript(pod.metadata(), DefaultsIn(pod.metadata().namespace_()));
    usage = api::SimulatedUsage(pod, script, LoadOn(pod), now_);
  }
  if (!usage) return std::nullopt;
  meta::v1::ObjectMeta& metadata = *usage->mutable_metadata();
  metadata.set_name(pod.metadata().name());
  metadata.set_namespace_(pod.metadata().namespace_());
  *metadata.mutable_labels() = pod.metadata().labels();
  *metadata.mutable_creation_timestamp() = api::Timestamp(now_);
  return usage;
}

const api::StringMap& PodUsageReader::DefaultsIn(const std::string& namespace_name) {
  const auto [slot, is_new] = defaults_.try_emplace(namespace_name);
  if (!is_new) return slot->second;
  if (const Bytes stored = registry_.Read(api::ResourceOf<core::v1::Namespace>(), "", namespace_name))
    slot->second = api::MetaView(*stored).Decode().annotations();
  return slot->second;
}

bool PodUsageReader::IsDown(const std::string& node) {
  const auto [slot, is_new] = down_.try_emplace(node, false);
  if (!is_new) return slot->second;
  if (const Bytes stored = registry_.Read(api::ResourceOf<core::v1::Node>(), "", node))
    slot->second = api::IsNodeDown(api::MetaView(*stored).Decode());
  return slot->second;
}

int64_t PodUsageReader::LoadOn(const core::v1::Pod& pod) {
  if (pod.metadata().has_deletion_timestamp() || !IsReadyByStatus(pod.status())) return 0;
  int64_t load = 0;
  const std::string& home = pod.metadata().namespace_();
  for (const ServiceLoad* service : loads_->Selecting(home, pod.metadata().labels())) load += ShareOf(*service, home);
  return load;
}

int64_t PodUsageReader::ShareOf(const ServiceLoad& load, const std::string& namespace_name) {
  const auto [slot, is_new] = shares_.try_emplace(&load, 0);
  if (!is_new) return slot->second;
  const Selection pods = Selection::Of(api::ResourceOf<core::v1::Pod>(), namespace_name, load.selector, {});
  const int64_t sharers = std::ranges::count_if(pods.Read(registry_.store()), TakesLoad);
  return slot->second = sharers > 0 ? load.milli_cpu / sharers : 0;
}

}  // namespace skiff::apiserver
