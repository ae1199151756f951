#include "apiserver/metrics/service_loads.h"

#include "api/codec.h"
#include "api/sim/simulation.h"
#include "apiserver/registry/keys.h"
#include "proto/core/v1/service.pb.h"

namespace skiff::apiserver {
namespace {

void UpdateServiceLoads(ServiceLoads& loads, std::span<const storage::Event> changes) {
  for (const storage::Event& change : changes) {
    const api::MetaView metadata((change.after ? change.after : change.before)->value);
    loads.Erase(metadata.namespace_name(), metadata.name());
    if (!change.after || metadata.bytes().find(api::kSimulationPrefix) == std::string_view::npos) continue;
    const auto service = api::Decode<core::v1::Service>(change.after->value);
    const ServiceLoad load{api::LabelSelector::Equalities(service.spec().selector()),
                           api::ServiceLoad(service.metadata()).value_or(0)};
    if (load.milli_cpu != 0 && !load.selector.empty())
      loads.Set(metadata.namespace_name(), metadata.name(), load.selector, load);
  }
}

}  // namespace

std::shared_ptr<IncrementalView<ServiceLoads>> ViewServiceLoads(storage::Store& store) {
  return std::make_shared<IncrementalView<ServiceLoads>>(
      store, std::vector{KeyPrefix(api::ResourceOf<core::v1::Service>())}, UpdateServiceLoads);
}

}  // namespace skiff::apiserver
