#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "api/resource.h"
#include "cel/shape.h"
#include "controllers/runner/plan.h"
#include "proto/admissionregistration/v1/policies.pb.h"

namespace skiff::controllers {

struct MatchedType {
  api::ResourceId resource;
  std::string kind;
  cel::ShapePtr shape;
};

// Whether the status is about an earlier spec.
bool AwaitsTypeCheck(const admissionregistration::v1::ValidatingAdmissionPolicy& policy);

// Calls `find` on each resource that the policy names without a wildcard, until ten are found. It gives no
// shape for one that is not served.
std::vector<MatchedType> TypesMatchedBy(const admissionregistration::v1::ValidatingAdmissionPolicySpec& spec,
                                        const std::function<MatchedType(const api::ResourceId&)>& find);

// Writes status.typeChecking: what would fail if `object` had each of these types, and `params` that one.
Plan PlanPolicyStatus(admissionregistration::v1::ValidatingAdmissionPolicy policy, std::span<const MatchedType> types,
                      const cel::ShapePtr& params);

}  // namespace skiff::controllers
