#include "cel/literals.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "cel/interpolate.h"
#include "cel/types.h"

namespace skiff::cel {
namespace {

bool IsConstant(const Node& node) { return node.op == Op::kConstant || node.folded; }

bool IsConstantText(const Node& node) { return IsConstant(node) && node.constant.kind() == Kind::kString; }

bool IsConversion(const Node& call) {
  constexpr std::string_view kConversions[] = {"bool", "bytes",  "double",    "duration", "dyn",
                                               "int",  "string", "timestamp", "type",     "uint"};
  return call.operands.size() == 1 && Contains(kConversions, call.name);
}

class LiteralPass {
 public:
  explicit LiteralPass(std::span<const Variable> variables) : variables_(variables) {}

  // Only within a call of format() may a list mix types.
  void Visit(Node& node, bool in_format) {
    if (node.op == Op::kCall && node.overloads.empty()) return;
    in_format |= node.op == Op::kCall && node.name == "format";
    for (Node& operand : node.operands) Visit(operand, in_format);
    if (node.op == Op::kCall) VisitCall(node);
    if (node.op == Op::kIndex) VisitKey(node.operands[1]);
    if (node.op == Op::kUnwrap && node.operands[0].shape->kind != Kind::kOptional) {
      Refuse(node, "expected an optional type but found 'dyn'");
    }
    if (node.op != Op::kList && node.op != Op::kMap) return;
    if (!in_format) RequireHomogeneous(node);
    if (std::ranges::all_of(node.operands, IsConstant)) Fold(node);
  }

  std::optional<LiteralMistake> mistake;

 private:
  void Refuse(const Node& node, std::string what) {
    if (!mistake) mistake = {node.position, std::move(what)};
  }

  void Fold(Node& node) {
    Meter meter(kCostLimit);
    Value value = Run(node, {}, meter);
    if (value.failed()) {
      const bool is_time = node.name == "duration" || node.name == "timestamp";
      return Refuse(node.operands[0],
                    is_time ? fmt::format("invalid {} argument", node.name) : std::string(value.text()));
    }
    node.constant = std::move(value);
    node.folded = true;
  }

  void RequireHomogeneous(const Node& literal) {
    const size_t stride = literal.op == Op::kMap ? 2 : 1;
    for (size_t i = stride; i < literal.operands.size() && !mistake; ++i) {
      const ShapePtr& first = literal.operands[i % stride].shape;
      const Node& other = literal.operands[i];
      if (SameType(first, other.shape)) continue;
      Refuse(other, fmt::format("expected type '{}' but found '{}'", TypeName(first, variables_),
                                TypeName(other.shape, variables_)));
    }
  }

  void VisitKey(const Node& key) {
    if (IsConstant(key) && !IsKeyKind(key.constant.kind())) Refuse(key, std::string(InvalidKey(key.constant).text()));
  }

  void VisitCall(Node& call) {
    if (IsConversion(call) && IsConstant(call.operands[0])) Fold(call);
    if (call.operands.size() < 2) return;
    const Node& second = call.operands[1];
    if (call.overloads[0]->takes_pattern) VisitPatterns(call);
    if (call.name == "format" && call.operands[0].op == Op::kConstant && second.op == Op::kList) VisitFormat(call);
    if (call.name == "in" && second.op == Op::kList && second.operands.empty()) {
      call.constant = Value::Bool(false);
      call.folded = true;
    }
  }

  void VisitPatterns(Node& call) {
    const auto compile = [&](const Node& pattern) {
      const Result<std::shared_ptr<const re2::RE2>> compiled = CompilePattern(pattern.constant.text());
      if (!compiled.ok()) Refuse(pattern, fmt::format("invalid {} argument: {}", call.name, compiled.error().message));
      return compiled.value_or(nullptr);
    };
    // Of matches(text, pattern), Kubernetes takes the text for a pattern too.
    if (!call.method && IsConstantText(call.operands[0])) compile(call.operands[0]);
    if (IsConstantText(call.operands[1])) call.pattern = compile(call.operands[1]);
  }

  void VisitFormat(const Node& call) {
    if (!IsConstantText(call.operands[0])) return;
    const std::vector<Node>& arguments = call.operands[1].operands;
    const Result<FormatString> format = FormatString::Parse(call.operands[0].constant.text());
    if (!format.ok()) return Refuse(call, format.error().message);
    const size_t wanted = format->clauses.size();
    if (arguments.size() < wanted) return Refuse(call, fmt::format("index {} out of range", arguments.size()));
    for (size_t i = 0; i < wanted; ++i) RequireFormattable(format->clauses[i].verb, arguments[i]);
    if (arguments.size() > wanted) {
      Refuse(call, fmt::format("too many arguments supplied to string.format (expected {}, got {})", wanted,
                               arguments.size()));
    }
  }

  void RequireFormattable(char verb, const Node& argument) {
    const Shape& type = *argument.shape;
    if (!mistake && type.kind != Kind::kAny && (type.record || !ClauseTakes(verb, type.kind))) {
      Refuse(argument, ClauseRefusal(verb, TypeName(argument.shape, variables_)));
    }
    if (argument.op != Op::kList && argument.op != Op::kMap) return;
    for (const Node& part : argument.operands) RequireFormattable(verb, part);
  }

  const std::span<const Variable> variables_;
};

}  // namespace

std::optional<LiteralMistake> PrepareLiterals(Node& root, std::span<const Variable> variables) {
  LiteralPass pass(variables);
  pass.Visit(root, false);
  return std::move(pass.mistake);
}

}  // namespace skiff::cel
