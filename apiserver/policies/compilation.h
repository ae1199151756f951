#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cel/admission.h"
#include "proto/admissionregistration/v1/policies.pb.h"

namespace skiff::apiserver {

// An error says why it does not compile.
using PolicyExpression = Result<cel::Program>;

// A policy's expressions, each list in the order of the spec's. They all take AdmissionVariables.
struct CompiledPolicy {
  struct Variable {
    PolicyExpression expression;
    std::vector<size_t> needs;  // The earlier variables that it names.
  };
  struct Validation {
    PolicyExpression expression;
    std::optional<PolicyExpression> message;
  };

  admissionregistration::v1::ValidatingAdmissionPolicySpec spec;
  std::vector<PolicyExpression> match_conditions;
  std::vector<Variable> variables;
  std::map<std::string, size_t, std::less<>> variable_indexes;
  std::vector<Validation> validations;
  std::vector<PolicyExpression> audit_values;

  bool fails_open() const { return spec.failure_policy() == "Ignore"; }
};

CompiledPolicy CompilePolicy(const admissionregistration::v1::ValidatingAdmissionPolicySpec& spec,
                             cel::Compiling purpose);

}  // namespace skiff::apiserver
