#include "cel/program.h"

#include <utility>

#include "base/text.h"
#include "cel/syntax.h"

namespace skiff::cel {
namespace {

Value UnlessExhausted(Value result, const Meter& meter) {
  return meter.exhausted() ? Value::Failure("operation cancelled: actual cost limit exceeded") : std::move(result);
}

}  // namespace

Result<Program> Program::Compile(std::string_view source, std::span<const Variable> variables) {
  if (source.size() > kMaxExpressionLength) {
    return Fail(Reason::kInvalid, "the expression is longer than {} bytes", kMaxExpressionLength);
  }
  Node root = SKIFF_TRY(Parse(source));
  CheckResult checked = SKIFF_TRY(Check(source, root, variables));
  Program program;
  program.root_ = std::make_shared<const Node>(std::move(root));
  program.result_ = checked.result;
  program.used_variables_ = std::move(checked.used_variables);
  program.missing_functions_ = std::move(checked.missing_functions);
  program.selected_variables_ = std::move(checked.selected_variables);
  return program;
}

Value Program::Evaluate(std::vector<Value> variables, Meter& meter) const {
  return UnlessExhausted(Run(*root_, std::move(variables), meter), meter);
}

Value Program::Evaluate(std::vector<Value> variables, Meter& meter, Activation& activation) const {
  return UnlessExhausted(Run(*root_, std::move(variables), meter, &activation), meter);
}

bool Program::gives_dyn() const { return root_->shape == DynShape(); }

double Program::estimated_cost() const { return EstimateCost(*root_); }

bool Program::Uses(std::string_view variable) const { return Contains(used_variables_, variable); }

}  // namespace skiff::cel
