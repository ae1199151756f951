#pragma once

#include "apiserver/kinds/builtin.h"
#include "apiserver/kinds/typed_strategy.h"

// One function for each file of strategies. Null for a resource that is not that file's.
namespace skiff::apiserver {

StrategyPtr PodStrategies(const api::Resource& resource);
StrategyPtr ReplicaStrategies(const api::Resource& resource);
StrategyPtr SetStrategies(const api::Resource& resource);
StrategyPtr JobStrategies(const api::Resource& resource);
StrategyPtr AutoscalerStrategies(const api::Resource& resource);
StrategyPtr ConfigStrategies(const api::Resource& resource);
StrategyPtr NamespaceStrategies(const api::Resource& resource);
StrategyPtr SchedulingStrategies(const api::Resource& resource);
StrategyPtr EventStrategies(const api::Resource& resource);
StrategyPtr ServiceStrategies(const api::Resource& resource, const KindOptions& options);
StrategyPtr NetworkStrategies(const api::Resource& resource);
StrategyPtr VolumeStrategies(const api::Resource& resource);
StrategyPtr StorageDriverStrategies(const api::Resource& resource);
StrategyPtr RbacStrategies(const api::Resource& resource);
StrategyPtr SigningRequestStrategies(const api::Resource& resource);
StrategyPtr WebhookStrategies(const api::Resource& resource);
StrategyPtr AdmissionPolicyStrategies(const api::Resource& resource);
StrategyPtr ApiServiceStrategies(const api::Resource& resource);
StrategyPtr DeviceStrategies(const api::Resource& resource);
StrategyPtr FlowControlStrategies(const api::Resource& resource);
StrategyPtr ServiceCidrStrategies(const api::Resource& resource);
StrategyPtr QuotaStrategies(const api::Resource& resource);

}  // namespace skiff::apiserver
