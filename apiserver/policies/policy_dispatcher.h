#pragma once

#include <string>
#include <vector>

#include "apiserver/policies/compilation.h"
#include "apiserver/policies/resource_matcher.h"
#include "apiserver/registry/registry.h"

namespace skiff::apiserver {

// A policy and its bindings, ready to be matched and evaluated.
struct BoundPolicy {
  struct Binding {
    std::string name;
    admissionregistration::v1::ValidatingAdmissionPolicyBindingSpec spec;
    ResourceMatcher resources;
  };

  std::string name;
  CompiledPolicy compiled;
  ResourceMatcher constraints;
  std::vector<Binding> bindings;
};

// The stored policies that have a binding. Both are in the order of their names.
std::vector<BoundPolicy> StoredPolicies(const Registry& registry);

// Evaluates those that match, once for each binding and each of its params. Of several denials, the client hears the
// first.
Result<> DispatchPolicies(const std::vector<BoundPolicy>& policies, const Change& change);

}  // namespace skiff::apiserver
