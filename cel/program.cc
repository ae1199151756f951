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
  Program program = SKIFF_TRY(CompileLeniently(source, variables));
  if (program.mistaken_) return *program.refusal_;
  return program;
}

Result<Program> Program::CompileLeniently(std::string_view source, std::span<const Variable> variables) {
  if (source.size() > kMaxExpressionLength) {
    return Fail(Reason::kInvalid, "the expression is longer than {} bytes", kMaxExpressionLength);
  }
  ParseResult parsed = SKIFF_TRY(ParseLeniently(source));
  CheckResult checked = SKIFF_TRY(CheckLeniently(source, parsed.root, variables));
  Program program;
  program.root_ = std::make_shared<const Node>(std::move(parsed.root));
  if (!variables.empty()) program.subject_ = variables[0].shape;
  program.mistaken_ = parsed.mistake || checked.mistake;
  program.refusal_ = parsed.mistake ? parsed.mistake : checked.unavailable ? checked.unavailable : checked.mistake;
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

const ShapePtr& Program::result_shape() const { return root_->shape; }

double Program::estimated_cost() const { return EstimateCost(*root_, subject_); }

bool Program::Uses(std::string_view variable) const { return Contains(used_variables_, variable); }

}  // namespace skiff::cel
