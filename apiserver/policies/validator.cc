#include "apiserver/policies/validator.h"

#include <algorithm>
#include <optional>
#include <set>

#include "apiserver/webhooks/request_authorizer.h"

namespace skiff::apiserver {
namespace {

// What all of a policy's validations may cost on one input, and likewise its audit annotations.
constexpr int64_t kPolicyBudget = 10'000'000;
constexpr size_t kMaxPolicyMessageBytes = 5 << 10;
constexpr size_t kMaxAuditValueBytes = 10 << 10;

// Evaluates a policy's expressions on one input, within one budget, and each variable at most once.
class PolicyActivation final : public RequestAuthorizer {
 public:
  PolicyActivation(const CompiledPolicy& policy, const PolicyInput& input, int64_t budget)
      : RequestAuthorizer(input.change),
        policy_(policy),
        input_(input),
        budget_(budget),
        values_(policy.variables.size()) {}

  cel::Value Evaluate(const PolicyExpression& expression) {
    if (!expression.ok()) return cel::Value::Failure(expression.error().message);
    if (out_of_budget()) return cel::Value::Failure(std::string(cel::kAdmissionOutOfBudget));
    cel::Meter meter(cel::kCostLimit);
    cel::Value value =
        expression->Evaluate(cel::AdmissionVariables(input_.request, input_.namespace_object, input_.params,
                                                     expression->Uses("authorizer") ? Variable() : cel::Value()),
                             meter, *this);
    budget_ -= cel::kCostLimit - meter.left();
    return value;
  }

  // Then nothing that was evaluated counts.
  bool out_of_budget() const { return budget_ < 0; }

  std::optional<cel::Value> FindVariable(std::string_view name) override {
    const auto found = policy_.variable_indexes.find(name);
    if (found == policy_.variable_indexes.end()) return std::nullopt;
    if (!values_[found->second] && !in_variable_) EvaluateVariable(found->second);
    return values_[found->second];
  }

 private:
  // What it needs goes first, so that evaluations nest only two deep, however long a chain the variables form.
  void EvaluateVariable(size_t index) {
    std::set<size_t> due = {index};
    for (auto at = due.end(); at != due.begin();) {
      for (const size_t needed : policy_.variables[*--at].needs) {
        if (!values_[needed]) due.insert(needed);
      }
    }
    in_variable_ = true;
    for (const size_t next : due) values_[next] = Evaluate(policy_.variables[next].expression);
    in_variable_ = false;
  }

  const CompiledPolicy& policy_;
  const PolicyInput& input_;
  int64_t budget_;
  std::vector<std::optional<cel::Value>> values_;
  bool in_variable_ = false;
};

Error ExpressionError(std::string_view source, const cel::Value& value) {
  const std::string why =
      value.failed() ? std::string(value.text()) : fmt::format("it gave a {}", cel::KindName(value.kind()));
  return Fail(Reason::kInvalid, "expression '{}' resulted in error: {}", Trim(source), why);
}

// A condition that is false outweighs one that cannot be evaluated. As in Kubernetes, none sees the namespace.
Result<bool> PolicyApplies(const CompiledPolicy& policy, const PolicyInput& input) {
  const api::Json no_namespace;
  const PolicyInput seen{input.change, input.request, no_namespace, input.params};
  PolicyActivation activation(policy, seen, cel::kMatchConditionsBudget);
  Result<bool> outcome = true;
  for (int i = 0; i < policy.spec.match_conditions_size(); ++i) {
    const cel::Value value = activation.Evaluate(policy.match_conditions[i]);
    if (value.Is(false)) outcome = false;
    if (value.kind() != cel::Kind::kBool && outcome.value_or(false)) {
      outcome = ExpressionError(policy.spec.match_conditions(i).expression(), value);
    }
  }
  if (activation.out_of_budget()) return Fail(Reason::kInvalid, "{}", cel::kAdmissionOutOfBudget);
  return outcome;
}

// The first that is fit to show of the message expression's result, the message, and the expression itself.
std::string ValidationMessage(const admissionregistration::v1::Validation& written,
                              const CompiledPolicy::Validation& compiled, PolicyActivation& activation) {
  const cel::Value computed = compiled.message ? activation.Evaluate(*compiled.message) : cel::Value();
  const std::string_view text = computed.kind() == cel::Kind::kString ? Trim(computed.text()) : "";
  if (!text.empty() && text.size() <= kMaxPolicyMessageBytes && !Contains(text, '\n')) return std::string(text);
  if (!Trim(written.message()).empty()) return std::string(Trim(written.message()));
  return fmt::format("failed expression: {}", Trim(written.expression()));
}

}  // namespace

PolicyDecision EvaluatePolicy(const CompiledPolicy& policy, const PolicyInput& input) {
  PolicyDecision decision;
  const Result<bool> applies = PolicyApplies(policy, input);
  if (!applies.ok() && !policy.fails_open()) decision.failures.push_back(applies.error());
  if (!applies.value_or(false)) return decision;

  PolicyActivation activation(policy, input, kPolicyBudget);
  for (int i = 0; i < policy.spec.validations_size(); ++i) {
    const admissionregistration::v1::Validation& validation = policy.spec.validations(i);
    const cel::Value value = activation.Evaluate(policy.validations[i].expression);
    if (value.Is(true) || (value.failed() && policy.fails_open())) continue;
    decision.failures.push_back(
        value.failed() ? ExpressionError(validation.expression(), value)
                       : Error{validation.has_reason() ? ReasonNamed(validation.reason()) : Reason::kInvalid,
                               ValidationMessage(validation, policy.validations[i], activation)});
  }
  if (activation.out_of_budget()) {
    decision.failures.clear();
    if (!policy.fails_open()) decision.failures.push_back(Fail(Reason::kInvalid, "{}", cel::kAdmissionOutOfBudget));
    return decision;
  }
  PolicyActivation annotating(policy, input, kPolicyBudget);
  for (int i = 0; i < policy.spec.audit_annotations_size(); ++i) {
    const admissionregistration::v1::AuditAnnotation& annotation = policy.spec.audit_annotations(i);
    const cel::Value value = annotating.Evaluate(policy.audit_values[i]);
    if (value.kind() == cel::Kind::kString) {
      const std::string_view text = Trim(value.text()).substr(0, kMaxAuditValueBytes);
      if (!text.empty()) decision.audit_annotations.emplace_back(annotation.key(), text);
    } else if (value.kind() != cel::Kind::kNull && !policy.fails_open()) {
      decision.denials.push_back(ExpressionError(annotation.value_expression(), value));
    }
  }
  return decision;
}

}  // namespace skiff::apiserver
