#include "apiserver/kinds/builtin.h"

#include "apiserver/kinds/strategies.h"

namespace skiff::apiserver {

std::shared_ptr<const Strategy> StrategyFor(const api::Resource& resource, const KindOptions& options) {
  for (const auto strategies :
       {PodStrategies,        ReplicaStrategies,        SetStrategies,       JobStrategies,
        AutoscalerStrategies, ConfigStrategies,         NamespaceStrategies, SchedulingStrategies,
        EventStrategies,      NetworkStrategies,        VolumeStrategies,    StorageDriverStrategies,
        RbacStrategies,       SigningRequestStrategies, WebhookStrategies,   AdmissionPolicyStrategies,
        ApiServiceStrategies, QuotaStrategies,          DeviceStrategies,    FlowControlStrategies,
        ServiceCidrStrategies}) {
    if (StrategyPtr strategy = strategies(resource)) return strategy;
  }
  if (StrategyPtr strategy = ServiceStrategies(resource, options)) return strategy;
  return std::make_shared<TypedStrategy<api::Message>>();
}

}  // namespace skiff::apiserver
