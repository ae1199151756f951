#include "controllers/policystatus/plan.h"

#include <algorithm>
#include <set>
#include <tuple>
#include <utility>

#include "cel/admission.h"

namespace skiff::controllers {
namespace {

template <typename Names>
bool HasWildcardName(const Names& names) {
  return std::ranges::any_of(names, [](const std::string& name) { return name.find('*') != std::string::npos; });
}

// The compiler for one type, with the policy's variables declared.
cel::AdmissionCompiler CompilerForType(const admissionregistration::v1::ValidatingAdmissionPolicySpec& spec,
                                       const MatchedType& type, const cel::ShapePtr& params) {
  cel::AdmissionCompiler compiler(cel::Compiling::kToRun, spec.has_param_kind(), type.shape, params);
  for (const auto& variable : spec.variables()) {
    compiler.Declare(variable.name(), compiler.Compile(variable.expression(), {}));
  }
  return compiler;
}

}  // namespace

bool AwaitsTypeCheck(const admissionregistration::v1::ValidatingAdmissionPolicy& policy) {
  return policy.status().observed_generation() < policy.metadata().generation();
}

std::vector<MatchedType> TypesMatchedBy(const admissionregistration::v1::ValidatingAdmissionPolicySpec& spec,
                                        const std::function<MatchedType(const api::ResourceId&)>& find) {
  constexpr size_t kMaxTypes = 10;
  // Three lists multiply, and none has a limit.
  constexpr size_t kMaxResources = 1000;
  std::set<std::tuple<std::string, std::string, std::string>> named;
  size_t tried = 0;
  for (const auto& entry : spec.match_constraints().resource_rules()) {
    const admissionregistration::v1::Rule& rule = entry.rule_with_operations().rule();
    if (HasWildcardName(rule.api_groups()) || HasWildcardName(rule.api_versions())) continue;
    const int64_t versions = rule.api_versions_size();
    const int64_t resources = rule.resources_size();
    for (int64_t i = 0; i < rule.api_groups_size() * versions * resources && tried < kMaxResources; ++i, ++tried) {
      named.emplace(rule.api_groups(static_cast<int>(i / resources / versions)),
                    rule.api_versions(static_cast<int>(i / resources % versions)),
                    rule.resources(static_cast<int>(i % resources)));
    }
  }
  std::vector<MatchedType> types;
  for (const auto& [group, version, name] : named) {
    if (types.size() == kMaxTypes) break;
    if (MatchedType type = find({group, version, name}); type.shape) types.push_back(std::move(type));
  }
  return types;
}

Plan PlanPolicyStatus(admissionregistration::v1::ValidatingAdmissionPolicy policy, std::span<const MatchedType> types,
                      const cel::ShapePtr& params) {
  if (!AwaitsTypeCheck(policy)) return {};
  std::vector<cel::AdmissionCompiler> compilers;
  for (const MatchedType& type : types) compilers.push_back(CompilerForType(policy.spec(), type, params));
  policy.mutable_status()->set_observed_generation(policy.metadata().generation());
  auto& warnings = *policy.mutable_status()->mutable_type_checking()->mutable_expression_warnings();
  warnings.Clear();
  const auto check = [&](int index, std::string_view field, const std::string& source) {
    std::vector<std::string> mistakes;
    for (size_t i = 0; i < types.size() && !source.empty(); ++i) {
      const Result<cel::Program> program = compilers[i].Compile(source, {});
      if (program.ok() && !program->refusal()) continue;
      mistakes.push_back(fmt::format("{}/{}, Kind={}: {}\n", types[i].resource.group, types[i].resource.version,
                                     types[i].kind, (program.ok() ? *program->refusal() : program.error()).message));
    }
    if (mistakes.empty()) return;
    admissionregistration::v1::ExpressionWarning& warning = *warnings.Add();
    warning.set_field_ref(fmt::format("spec.validations[{}].{}", index, field));
    warning.set_warning(fmt::format("{}", fmt::join(mistakes, "\n")));
  };
  for (int i = 0; i < policy.spec().validations_size(); ++i) {
    check(i, "expression", policy.spec().validations(i).expression());
    check(i, "messageExpression", policy.spec().validations(i).message_expression());
  }
  return PlanOf(
      UpdateStatus(policy, fmt::format("generation {} is checked against {}: {}", policy.metadata().generation(),
                                       Count(std::ssize(types), "type"), Count(warnings.size(), "warning"))));
}

}  // namespace skiff::controllers
