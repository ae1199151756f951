#pragma once

#include <string>
#include <utility>
#include <vector>

#include "api/json.h"
#include "apiserver/policies/compilation.h"
#include "apiserver/registry/strategy.h"

namespace skiff::apiserver {

struct PolicyInput {
  const Change& change;
  const api::Json& request;           // An AdmissionRequest, with its objects.
  const api::Json& namespace_object;  // JSON's null for a cluster-wide object.
  const api::Json& params;            // JSON's null if there are none.
};

// What a policy makes of one input, with its failure policy applied.
struct PolicyDecision {
  std::vector<Error> failures;  // The binding's actions say what comes of these.
  std::vector<Error> denials;   // These refuse the request whatever the actions.
  std::vector<std::pair<std::string, std::string>> audit_annotations;
};

PolicyDecision EvaluatePolicy(const CompiledPolicy& policy, const PolicyInput& input);

}  // namespace skiff::apiserver
