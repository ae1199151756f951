#include "apiserver/metrics/pod_usage.h"

#include <algorithm>
#include <utility>

#include "api/codec.h"
#include "api/sim/nodes.h"
#include "api/sim/simulation.h"
#include "api/wire.h"
#include "client/node_agent.h"
#include "proto/core/v1/namespace.pb.h"
#include "proto/core/v1/node.pb.h"
#include "proto/core/v1/service.pb.h"

namespace skiff::apiserver {
namespace {

bool IsReadyByStatus(const core::v1::PodStatus& status) {
  return std::any_of(status.conditions().begin(), status.conditions().end(),
                     [](const core::v1::PodCondition& condition) {
                       return condition.type() == "Ready" && condition.status() == "True";
                     });
}

bool TakesLoad(const Bytes& pod, const api::LabelSelector& selector) {
  const api::MetaView metadata(*pod);
  return selector.Matches(metadata) && !metadata.terminating() &&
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
  for (const LoadShare& share : SharesIn(pod.metadata().namespace_())) {
    if (share.selector.Matches(pod.metadata().labels())) load += share.milli_cpu;
  }
  return load;
}

const std::vector<PodUsageReader::LoadShare>& PodUsageReader::SharesIn(const std::string& namespace_name) {
  const auto [slot, is_new] = shares_.try_emplace(namespace_name);
  if (!is_new) return slot->second;
  std::vector<Bytes> pods;
  for (const Bytes& stored : registry_.ReadAll(api::ResourceOf<core::v1::Service>(), namespace_name)) {
    if (api::MetaView(*stored).bytes().find(api::kSimulationPrefix) == std::string_view::npos) continue;
    const auto service = api::Decode<core::v1::Service>(*stored);
    const int64_t load = api::ServiceLoad(service.metadata()).value_or(0);
    if (load == 0 || service.spec().selector().empty()) continue;
    if (pods.empty()) pods = registry_.ReadAll(api::ResourceOf<core::v1::Pod>(), namespace_name);
    api::LabelSelector selector = api::LabelSelector::Equalities(service.spec().selector());
    const int64_t sharers =
        std::count_if(pods.begin(), pods.end(), [&](const Bytes& pod) { return TakesLoad(pod, selector); });
    if (sharers > 0) slot->second.push_back({std::move(selector), load / sharers});
  }
  return slot->second;
}

}  // namespace skiff::apiserver
