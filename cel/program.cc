#include "cel/program.h"

#include <utility>

#include "base/text.h"
#include "cel/syntax.h"

namespace skiff::cel {

Result<Program> Program::Compile(std::string_view source, std::span<const Variable> variables) {
  if (source.size() > kLongestExpression) {
    return Fail(Reason::kInvalid, "the expression is longer than {} bytes", kLongestExpression);
  }
  Node root = SKIFF_TRY(Parse(source));
  Findings findings = SKIFF_TRY(Check(source, root, variables));
  Program program;
  program.root_ = std::make_shared<const Node>(std::move(root));
  program.result_ = findings.result;
  program.used_variables_ = std::move(findings.used_variables);
  program.missing_functions_ = std::move(findings.missing_functions);
  return program;
}

Value Program::Evaluate(std::vector<Value> variables, Meter& meter) const {
  Value result = Run(*root_, std::move(variables), meter);
  return meter.exhausted() ? Value::Failure("operation cancelled: actual cost limit exceeded") : result;
}

double Program::estimated_cost() const { return EstimateCost(*root_); }

bool Program::Uses(std::string_view variable) const { return Contains(used_variables_, variable); }

}  // namespace skiff::cel
