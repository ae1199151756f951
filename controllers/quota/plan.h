#pragma once

#include "api/resource_list.h"
#include "controllers/runner/plan.h"
#include "proto/core/v1/namespace.pb.h"

namespace skiff::controllers {

// Brings the status up to date with the spec and with `used`, the sum of the charges in the quota's scopes.
Plan PlanQuotaStatus(core::v1::ResourceQuota quota, const api::ResourceList& used);

}  // namespace skiff::controllers
