#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "cel/syntax.h"

// Follows Kubernetes' static estimate for what dominates it: loops, and passes over strings and lists. The rest, which
// Kubernetes also counts, is left out, so that what is too dear by this measure is too dear there.
namespace skiff::cel {
namespace {

// Kubernetes knows no bound on the length of a number or a truth value as text.
bool HasUnboundedLength(const Node& node) {
  if (node.op != Op::kCall || node.name != "string" || node.operands.size() != 1 || !node.operands[0].shape)
    return false;
  const Kind kind = node.operands[0].shape->kind;
  return kind == Kind::kInt || kind == Kind::kUint || kind == Kind::kDouble || kind == Kind::kBool;
}

double EstimateOfCall(const Node& call) {
  const auto size = [&](size_t index) { return call.operands[index].shape ? call.operands[index].shape->max_size : 0; };
  const auto pass = [](double length) { return std::ceil(length / 10); };
  if (call.overloads.empty() || call.operands.empty()) return 0;
  if (call.overloads[0]->takes_pattern) return pass(size(0) + 1) * std::ceil(size(1) / 4);
  if (call.name == "+" && std::ranges::any_of(call.operands, HasUnboundedLength)) return pass(0x1p64);
  if (call.name == "contains") return pass(size(0)) * pass(size(1));
  if (call.name == "==" || call.name == "!=") return pass(std::min(size(0), size(1)));
  if (call.name == "in") return call.overloads[0]->parameters[1] == Kind::kList ? size(1) : 1;
  if (call.name == "startsWith" || call.name == "endsWith") return pass(size(1));
  constexpr std::string_view kPasses[] = {"lowerAscii", "upperAscii", "substring",   "trim",     "split",
                                          "replace",    "indexOf",    "lastIndexOf", "url",      "ip",
                                          "isIP",       "cidr",       "isCIDR",      "quantity", "isQuantity"};
  return Contains(kPasses, call.name) ? pass(size(0)) : 1;
}

}  // namespace

double EstimateCost(const Node& node) {
  if (node.op == Op::kCall && node.overloads.empty()) return 0;
  if (node.op == Op::kCondition) {
    return EstimateCost(node.operands[0]) + std::max(EstimateCost(node.operands[1]), EstimateCost(node.operands[2]));
  }
  double first = 0;
  double rest = 0;
  for (const Node& operand : node.operands) (&operand == node.operands.data() ? first : rest) += EstimateCost(operand);
  switch (node.op) {
    case Op::kMacro:
      return first + (node.operands[0].shape ? node.operands[0].shape->max_size : 0) * (rest + 1);
    case Op::kCall:
      return first + rest + EstimateOfCall(node);
    case Op::kVariable:
    case Op::kSelect:
      return first + 1;
    default:
      return first + rest;
  }
}

}  // namespace skiff::cel
