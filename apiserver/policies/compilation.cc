#include "apiserver/policies/compilation.h"

namespace skiff::apiserver {
namespace {

std::vector<size_t> VariablesNeededBy(const PolicyExpression& expression, const CompiledPolicy& policy) {
  std::vector<size_t> needed;
  if (!expression.ok()) return needed;
  for (const std::string& name : expression->selected_variables()) needed.push_back(policy.variable_indexes.at(name));
  return needed;
}

}  // namespace

CompiledPolicy CompilePolicy(const admissionregistration::v1::ValidatingAdmissionPolicySpec& spec,
                             cel::Compiling purpose) {
  CompiledPolicy policy{.spec = spec};
  cel::AdmissionCompiler compiler(purpose, spec.has_param_kind());
  for (const auto& condition : spec.match_conditions()) {
    policy.match_conditions.push_back(compiler.CompileMatchCondition(condition.expression()));
  }
  for (const auto& variable : spec.variables()) {
    const PolicyExpression expression = compiler.Compile(variable.expression(), {});
    policy.variables.push_back({expression, VariablesNeededBy(expression, policy)});
    policy.variable_indexes[variable.name()] = policy.variables.size() - 1;
    compiler.Declare(variable.name(), expression);
  }
  for (const auto& validation : spec.validations()) {
    policy.validations.push_back({compiler.Compile(validation.expression(), {cel::Kind::kBool})});
    if (validation.message_expression().empty()) continue;
    policy.validations.back().message.emplace(
        compiler.Compile(validation.message_expression(), {cel::Kind::kString}, "authorizer"));
  }
  for (const auto& annotation : spec.audit_annotations()) {
    policy.audit_values.push_back(
        compiler.Compile(annotation.value_expression(), {cel::Kind::kString, cel::Kind::kNull}));
  }
  return policy;
}

}  // namespace skiff::apiserver
