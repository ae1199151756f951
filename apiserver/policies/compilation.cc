#include "apiserver/policies/compilation.h"

#include <initializer_list>
#include <memory>
#include <utility>

#include "base/text.h"
#include "cel/activation.h"

namespace skiff::apiserver {
namespace {

using FieldShapes = std::map<std::string, cel::ShapePtr, std::less<>>;

// `texts` names further fields, all strings, between spaces.
cel::ShapePtr RecordShapeOf(std::string_view texts, FieldShapes fields = {}) {
  for (const std::string_view name : Split(texts, ' ')) fields.emplace(name, cel::ShapeOf(cel::Kind::kString));
  return std::make_shared<const cel::Shape>(
      cel::Shape{.kind = cel::Kind::kMap, .record = true, .fields = std::move(fields)});
}

cel::ShapePtr TextsShape(cel::Kind container) { return cel::ShapeOf(container, cel::ShapeOf(cel::Kind::kString)); }

cel::ShapePtr AdmissionRequestShape() {
  const cel::ShapePtr kind = RecordShapeOf("group version kind");
  const cel::ShapePtr resource = RecordShapeOf("group version resource");
  const cel::ShapePtr texts = TextsShape(cel::Kind::kList);
  const cel::ShapePtr user =
      RecordShapeOf("username uid", {{"groups", texts}, {"extra", cel::ShapeOf(cel::Kind::kMap, texts)}});
  return RecordShapeOf("subResource requestSubResource name namespace operation",
                       {{"kind", kind},
                        {"requestKind", kind},
                        {"resource", resource},
                        {"requestResource", resource},
                        {"userInfo", user},
                        {"dryRun", cel::ShapeOf(cel::Kind::kBool)},
                        {"options", cel::DynShape()}});
}

cel::ShapePtr NamespaceObjectShape() {
  const cel::ShapePtr time = cel::ShapeOf(cel::Kind::kTimestamp);
  const cel::ShapePtr metadata = RecordShapeOf("name generateName namespace UID resourceVersion",
                                               {{"labels", TextsShape(cel::Kind::kMap)},
                                                {"annotations", TextsShape(cel::Kind::kMap)},
                                                {"finalizers", TextsShape(cel::Kind::kList)},
                                                {"generation", cel::ShapeOf(cel::Kind::kInt)},
                                                {"deletionGracePeriodSeconds", cel::ShapeOf(cel::Kind::kInt)},
                                                {"creationTimestamp", time},
                                                {"deletionTimestamp", time}});
  const cel::ShapePtr condition = RecordShapeOf("type status reason message", {{"lastTransitionTime", time}});
  return RecordShapeOf(
      "", {{"metadata", metadata},
           {"spec", RecordShapeOf("", {{"finalizers", TextsShape(cel::Kind::kList)}})},
           {"status", RecordShapeOf("phase", {{"conditions", cel::ShapeOf(cel::Kind::kList, condition)}})}});
}

class PolicyCompiler {
 public:
  explicit PolicyCompiler(bool has_params) : has_params_(has_params) {}

  // `results` are the kinds that it may give; none for any. `withheld` is a variable that it may not use.
  PolicyExpression Compile(std::string_view source, std::initializer_list<cel::Kind> results,
                           std::string_view withheld = "") const {
    static const auto* const request = new cel::ShapePtr(AdmissionRequestShape());
    static const auto* const home = new cel::ShapePtr(NamespaceObjectShape());
    cel::Variable declared[] = {{"object", cel::DynShape()},
                                {"oldObject", cel::DynShape()},
                                {"request", *request},
                                {"namespaceObject", *home},
                                {has_params_ ? "params" : "", cel::DynShape()},
                                {"authorizer", cel::AuthorizerShape()},
                                {"variables", variables_}};
    for (cel::Variable& variable : declared) {
      if (variable.name == withheld) variable.name.clear();
    }
    PolicyExpression program = cel::Program::Compile(source, declared);
    if (!program.ok()) return Within("compilation failed", program.error());
    if (!program->missing_functions().empty()) {
      return Fail(Reason::kInvalid, "compilation failed: undeclared reference to '{}'",
                  program->missing_functions()[0]);
    }
    const bool fits =
        program->result() == cel::Kind::kAny ? !program->gives_dyn() : Contains(results, program->result());
    if (fits || results.size() == 0) return program;
    return Fail(Reason::kInvalid, "must evaluate to {} but got {}", cel::KindName(*results.begin()),
                cel::KindName(program->result()));
  }

  // For the expressions that follow. Kubernetes keeps the type of a variable only if it is one of CEL's basic ones.
  void Declare(const std::string& name, const PolicyExpression& expression) {
    const cel::Kind kind = expression.ok() ? expression->result() : cel::Kind::kAny;
    cel::ShapePtr& shape = variables_->fields[name];
    shape = kind >= cel::Kind::kBool && kind <= cel::Kind::kTimestamp ? cel::ShapeOf(kind) : nullptr;
    if (expression.ok() && expression->gives_dyn()) shape = cel::DynShape();
  }

 private:
  const bool has_params_;
  const std::shared_ptr<cel::Shape> variables_ =
      std::make_shared<cel::Shape>(cel::Shape{.kind = cel::Kind::kVariables, .record = true});
};

std::vector<size_t> VariablesNeededBy(const PolicyExpression& expression, const CompiledPolicy& policy) {
  std::vector<size_t> needed;
  if (!expression.ok()) return needed;
  for (const std::string& name : expression->selected_variables()) needed.push_back(policy.variable_indexes.at(name));
  return needed;
}

}  // namespace

CompiledPolicy CompilePolicy(const admissionregistration::v1::ValidatingAdmissionPolicySpec& spec) {
  CompiledPolicy policy{.spec = spec};
  PolicyCompiler compiler(spec.has_param_kind());
  for (const auto& condition : spec.match_conditions()) {
    policy.match_conditions.push_back(compiler.Compile(condition.expression(), {cel::Kind::kBool}, "variables"));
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
