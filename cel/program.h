#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "cel/value.h"

// The Common Expression Language, with the libraries that Kubernetes adds to it.
namespace skiff::cel {

inline constexpr size_t kMaxExpressionLength = 100'000;
inline constexpr int kMaxExpressionDepth = 100;
// What one evaluation may cost.
inline constexpr int64_t kCostLimit = 1'000'000;

struct Variable {
  std::string name;
  ShapePtr shape;  // Null if unknown.
};

class Activation;
struct Node;

// A compiled expression. Immutable, and so thread-safe.
class Program {
 public:
  // kInvalid, with the line and column, for bad syntax, an unknown name or field, or operands that cannot fit.
  static Result<Program> Compile(std::string_view source, std::span<const Variable> variables = {});
  // For an expression that is stored, and must go on working: this fails only if it cannot be run at all.
  static Result<Program> CompileLeniently(std::string_view source, std::span<const Variable> variables);

  // Takes a value for each variable, in their order. A failure if the meter runs out.
  Value Evaluate(std::vector<Value> variables, Meter& meter) const;
  // For an expression that may use `authorizer` or `variables`.
  Value Evaluate(std::vector<Value> variables, Meter& meter, Activation& activation) const;

  // kAny if it is not known until run time.
  Kind result() const { return result_; }
  const ShapePtr& result_shape() const;
  // Why Kubernetes would not compile it, if it would not.
  const std::optional<Error>& refusal() const { return refusal_; }
  // Kubernetes' estimate of what it could cost on the largest value that the first variable's shape allows.
  double estimated_cost() const;
  bool Uses(std::string_view variable) const;
  // The fields that it names of a value of the kind kVariables.
  const std::vector<std::string>& selected_variables() const { return selected_variables_; }
  // Functions that it calls and that are not implemented here. Such a call fails when it is reached.
  const std::vector<std::string>& missing_functions() const { return missing_functions_; }

 private:
  std::shared_ptr<const Node> root_;
  ShapePtr subject_;
  std::optional<Error> refusal_;
  bool mistaken_ = false;  // Beyond naming what Kubernetes lacks.
  Kind result_ = Kind::kAny;
  std::vector<std::string> used_variables_;
  std::vector<std::string> missing_functions_;
  std::vector<std::string> selected_variables_;
};

}  // namespace skiff::cel
