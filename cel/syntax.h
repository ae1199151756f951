#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cel/library.h"
#include "cel/program.h"

// An expression as a tree, and the passes over it.
namespace skiff::cel {

enum class Op {
  kConstant,
  kVariable,
  kSelect,     // operand.name
  kHas,        // has(operand.name)
  kIndex,      // operand[key]
  kCall,       // A function or an operator. A method's receiver is the first operand.
  kAnd,        // Of any number of operands.
  kOr,         // Likewise.
  kCondition,  // test ? yes : no
  kList,
  kMap,       // Keys and values in turn.
  kUnwrap,    // [?operand] or {?key: operand}: left out if the optional is empty.
  kFallback,  // optional.or(other), optional.orValue(other)
  kMacro,     // The range, perhaps a filter, then the body.
};

enum class Macro {
  kAll,
  kExists,
  kExistsOne,
  kFilter,
  kMapToList,
  kMapValues,
  kMapEntries,
  kSortBy,
  kOptMap,
  kOptFlatMap,
};

struct Node {
  Op op = Op::kConstant;
  size_t position = 0;
  std::string name;
  std::vector<Node> operands;
  Value constant;
  bool optional = false;  // operand.?name or operand[?key]
  bool method = false;
  Macro macro = Macro::kAll;
  std::vector<std::string> bound;  // A macro's one or two variables.
  int depth = 1;

  // Filled in by Check.
  ShapePtr shape;
  size_t slot = 0;       // A variable's place among those in scope.
  std::string property;  // The name, unescaped.
  std::vector<const Overload*> overloads;
  std::shared_ptr<const re2::RE2> pattern;
  bool folded = false;  // Its value is known, and is `constant`.
};

struct CheckResult {
  Kind result = Kind::kAny;
  std::vector<std::string> used_variables;
  std::vector<std::string> missing_functions;
  std::vector<std::string> selected_variables;
  std::optional<Error> mistake;      // The first in its types or its literals.
  std::optional<Error> unavailable;  // The first function, macro or type that Kubernetes lacks.
};

struct ParseResult {
  Node root;
  std::optional<Error> mistake;  // The first in its syntax that leaves its meaning plain.
};

Result<Node> Parse(std::string_view source);
// Binds names to variables and functions, and refuses what could not work whatever the values.
Result<CheckResult> Check(std::string_view source, Node& root, std::span<const Variable> variables);
// These fail only if the expression cannot be run at all.
Result<ParseResult> ParseLeniently(std::string_view source);
Result<CheckResult> CheckLeniently(std::string_view source, Node& root, std::span<const Variable> variables);
// `subject` is the shape of `self`, which bounds all sizes. By default it is that of the first variable named.
double EstimateCost(const Node& root, const ShapePtr& subject);
double EstimateCost(const Node& root);
Value Run(const Node& root, std::vector<Value> variables, Meter& meter);
Value Run(const Node& root, std::vector<Value> variables, Meter& meter, Activation* activation);

}  // namespace skiff::cel
