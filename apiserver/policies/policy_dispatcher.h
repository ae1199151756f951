#pragma once

#include <span>
#include <string>

#include "apiserver/policies/compilation.h"
#include "apiserver/policies/resource_matcher.h"
#include "apiserver/registry/registry.h"
#include "base/term_index.h"

namespace skiff::apiserver {

// A policy, ready to be matched and evaluated.
struct BoundPolicy {
  struct Binding {
    std::string name;
    admissionregistration::v1::ValidatingAdmissionPolicyBindingSpec spec;
    ResourceMatcher resources;
  };

  std::string name;
  CompiledPolicy compiled;
  ResourceMatcher constraints;
};

struct StoredPolicies {
  TermIndex<BoundPolicy> policies;
  PersistentMap<TermIndex<BoundPolicy::Binding>> bindings;  // By the policy's name.

  // Takes in changes to policies and to bindings.
  void Update(std::span<const storage::Event> changes);
};

// Evaluates those that match, once for each binding and each of its params. Of several denials, the client hears the
// first.
Result<> DispatchPolicies(const StoredPolicies& stored, const Change& change);

}  // namespace skiff::apiserver
