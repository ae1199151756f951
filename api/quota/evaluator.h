#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "api/resource.h"
#include "api/resource_list.h"
#include "base/clock.h"
#include "proto/core/v1/namespace.pb.h"

// What one object uses of a ResourceQuota.
namespace skiff::api {

// The stored_as of the resource whose objects use this name in a quota's `hard`: "pods" for "limits.cpu". Empty for a
// name that nothing uses.
std::string_view CollectionChargedFor(std::string_view name);

struct QuotaCharge {
  ResourceList usage;  // Under every name that a quota could have for it. Empty outside the quota's scopes.
  // When a pod that is stuck in its deletion stops using anything but its place in the count of objects.
  std::optional<Time> lapses_at;
};

// Only the quota's scopes matter here.
QuotaCharge ChargeOf(const core::v1::ResourceQuotaSpec& quota, const Resource& resource, const Message& object);
QuotaCharge ChargeOf(const core::v1::ResourceQuotaSpec& quota, const Resource& resource, std::string_view object);

// A quota on CPU or memory takes only pods whose containers all state it. One line for each name in `hard` that the
// object leaves out, such as "limits.cpu for: app,proxy".
std::vector<std::string> UnspecifiedResources(const ResourceList& hard, const Message& object);

}  // namespace skiff::api
