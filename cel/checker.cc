#include <algorithm>
#include <optional>
#include <utility>

#include "base/text.h"
#include "cel/lexer.h"
#include "cel/syntax.h"

namespace skiff::cel {
namespace {

Kind KindOf(const ShapePtr& shape) { return shape ? shape->kind : Kind::kAny; }
ShapePtr ItemsOf(const ShapePtr& shape) { return shape && shape != DynShape() ? shape->items : shape; }
bool MayBe(const ShapePtr& shape, Kind kind) { return KindOf(shape) == Kind::kAny || shape->kind == kind; }

bool MayBeNull(const Shape& shape) { return shape.kind < Kind::kBool || shape.kind > Kind::kBytes; }

// Whether values of these two shapes could be of one kind.
bool Compatible(const ShapePtr& a, const ShapePtr& b) {
  if (KindOf(a) == Kind::kAny || KindOf(b) == Kind::kAny) return true;
  if (a->kind == Kind::kNull || b->kind == Kind::kNull) return MayBeNull(*a) && MayBeNull(*b);
  return a->kind == b->kind && Compatible(a->items, b->items);
}

double MaxSizeOf(const ShapePtr& shape) { return shape ? shape->max_size : 0; }

// What is known of a value that has either shape.
ShapePtr Either(const ShapePtr& a, const ShapePtr& b) {
  if (a == b || a == DynShape()) return a;
  if (b == DynShape()) return b;
  return KindOf(a) == KindOf(b) ? ShapeOf(KindOf(a)) : nullptr;
}

// Whether they may be items of one literal, where dyn is a type like any other.
bool Homogeneous(const ShapePtr& a, const ShapePtr& b) {
  return a == DynShape() || b == DynShape() ? KindOf(a) == KindOf(b) : Compatible(a, b);
}

// "a.b.c", if the node is nothing but such a name.
std::string DottedName(const Node& node) {
  if (node.op == Op::kVariable) return node.name;
  const std::string before = node.op == Op::kSelect ? DottedName(node.operands[0]) : "";
  return before.empty() ? "" : before + "." + node.name;
}

// Infers what it can of each node's shape. What it cannot know it lets pass, to be found at run time.
class Checker {
 public:
  Checker(std::string_view source, std::span<const Variable> variables)
      : source_(source), scope_(variables.begin(), variables.end()), declared_(variables.size()) {}

  Result<CheckResult> CheckAll(Node& root) {
    checked_.result = KindOf(Visit(root));
    if (mistake_) return *mistake_;
    return std::move(checked_);
  }

 private:
  ShapePtr Refuse(const Node& node, std::string_view what) {
    if (!mistake_) mistake_ = MistakeAt(source_, node.position, what);
    return nullptr;
  }

  ShapePtr RefuseOperands(const Node& node, const std::vector<ShapePtr>& shapes) {
    std::vector<std::string_view> names;
    for (const ShapePtr& shape : shapes) names.push_back(KindName(KindOf(shape)));
    return Refuse(
        node, fmt::format("found no matching overload for '{}' applied to '({})'", node.name, fmt::join(names, ", ")));
  }

  ShapePtr Require(Node& node, Kind kind) {
    ShapePtr shape = Visit(node);
    if (MayBe(shape, kind)) return shape;
    return Refuse(node, fmt::format("expected type '{}' but found '{}'", KindName(kind), KindName(shape->kind)));
  }

  std::optional<size_t> SlotOf(std::string_view name) const {
    for (size_t slot = scope_.size(); slot-- > 0;) {
      if (scope_[slot].name == name) return slot;
    }
    return std::nullopt;
  }

  ShapePtr Visit(Node& node) { return node.shape = Infer(node); }

  ShapePtr Infer(Node& node) {
    if (NameType(node) || node.op == Op::kConstant) {
      const Kind kind = node.constant.kind();
      return ShapeOf(kind, nullptr, kind == Kind::kString ? static_cast<double>(node.constant.text().size()) : 0);
    }
    switch (node.op) {
      case Op::kVariable:
        return VisitVariable(node);
      case Op::kSelect:
      case Op::kHas:
      case Op::kIndex:
        return VisitAccess(node);
      case Op::kCall:
        return VisitCall(node);
      case Op::kCondition:
        return VisitCondition(node);
      case Op::kList:
      case Op::kMap:
        return VisitCollection(node);
      case Op::kUnwrap:
        return ItemsOf(Require(node.operands[0], Kind::kOptional));
      case Op::kFallback:
        return VisitFallback(node);
      case Op::kMacro:
        return VisitMacro(node);
      default:
        for (Node& operand : node.operands) Require(operand, Kind::kBool);
        return ShapeOf(Kind::kBool);
    }
  }

  // Turns the name of a type, such as `string`, into a constant.
  bool NameType(Node& node) const {
    const std::string name = DottedName(node);
    if (name.empty() || SlotOf(Cut(name, '.').first)) return false;
    for (int kind = static_cast<int>(Kind::kNull); kind < static_cast<int>(Kind::kError); ++kind) {
      if (KindName(static_cast<Kind>(kind)) != name) continue;
      node = Node{.position = node.position, .constant = Value::Textual(Kind::kType, name)};
      return true;
    }
    return false;
  }

  ShapePtr VisitVariable(Node& node) {
    const std::optional<size_t> slot = SlotOf(node.name);
    if (!slot) return Refuse(node, fmt::format("undeclared reference to '{}'", node.name));
    node.slot = *slot;
    if (*slot < declared_ && !Contains(checked_.used_variables, node.name)) {
      checked_.used_variables.push_back(node.name);
    }
    return scope_[*slot].shape;
  }

  ShapePtr VisitAccess(Node& node) {
    ShapePtr operand = Visit(node.operands[0]);
    const bool chained = KindOf(operand) == Kind::kOptional;
    if (chained) operand = ItemsOf(operand);
    ShapePtr member = node.op == Op::kIndex ? Indexed(node, operand) : Selected(node, operand);
    if (node.op == Op::kHas) return ShapeOf(Kind::kBool);
    return chained || node.optional ? ShapeOf(Kind::kOptional, member) : member;
  }

  ShapePtr Indexed(Node& node, const ShapePtr& operand) {
    const ShapePtr key = Visit(node.operands[1]);
    const bool fits = MayBe(operand, Kind::kMap) || (operand->kind == Kind::kList && MayBe(key, Kind::kInt));
    return fits ? ItemsOf(operand) : RefuseOperands(node, {operand, key});
  }

  ShapePtr Selected(Node& node, const ShapePtr& operand) {
    node.property = UnescapeProperty(node.name);
    if (!MayBe(operand, Kind::kMap) && !operand->record) {
      return Refuse(node, fmt::format("type '{}' does not support field selection", KindName(operand->kind)));
    }
    if (!operand || !operand->record) return ItemsOf(operand);
    const bool of_variables = operand->kind == Kind::kVariables;
    const auto field = operand->fields.find(of_variables ? node.name : node.property);
    if (field == operand->fields.end()) return Refuse(node, fmt::format("undefined field '{}'", node.name));
    if (of_variables) checked_.selected_variables.push_back(node.name);
    return field->second;
  }

  // Finds the overloads of the call's name. In `sets.contains(a, b)` what looks like a receiver is part of that.
  void Resolve(Node& node) {
    if (node.method && node.operands[0].op == Op::kVariable) {
      const std::string qualified = node.operands[0].name + "." + node.name;
      const bool is_library = !SlotOf(node.operands[0].name) && FindOverloads(node.name).empty();
      if (is_library || !FindOverloads(qualified).empty()) {
        node.name = qualified;
        node.method = false;
        node.operands.erase(node.operands.begin());
      }
    }
    node.overloads = FindOverloads(node.name);
  }

  ShapePtr VisitCall(Node& node) {
    Resolve(node);
    if (node.overloads.empty()) {
      if (!Contains(checked_.missing_functions, node.name)) checked_.missing_functions.push_back(node.name);
      return nullptr;  // It may be a macro, whose arguments cannot be checked.
    }
    std::vector<ShapePtr> shapes;
    std::vector<Kind> kinds;
    formats_ += node.name == "format";
    for (Node& operand : node.operands) kinds.push_back(KindOf(shapes.emplace_back(Visit(operand))));
    formats_ -= node.name == "format";
    std::erase_if(node.overloads, [&](const Overload* overload) {
      return (overload->form == Form::kMethod) != node.method || !overload->Accepts(kinds);
    });
    if (node.overloads.empty() || !OperandsAgree(node, shapes)) return RefuseOperands(node, shapes);
    const Overload& first = *node.overloads[0];
    ReadLiteralArgument(node, first);
    if (node.name == "value") return ItemsOf(shapes[0]);
    const bool certain =
        std::ranges::all_of(node.overloads, [&](auto* other) { return other->result == first.result; });
    return certain ? ShapeOf(first.result) : nullptr;
  }

  // A constant pattern, duration or timestamp is read now, so that a bad one is found now.
  void ReadLiteralArgument(Node& node, const Overload& overload) {
    const bool is_time = node.name == "duration" || node.name == "timestamp";
    if (!is_time && !overload.takes_pattern) return;
    const Node& literal = node.operands[is_time ? 0 : 1];
    if (literal.constant.kind() != Kind::kString) return;
    if (is_time) {
      Meter meter(kCostLimit);
      if (overload.call({{&literal.constant, 1}, meter, nullptr}).failed())
        Refuse(literal, fmt::format("invalid {} argument", node.name));
      return;
    }
    const Result<std::shared_ptr<const re2::RE2>> pattern = CompilePattern(literal.constant.text());
    if (!pattern.ok()) Refuse(literal, pattern.error().message);
    node.pattern = pattern.value_or(nullptr);
  }

  // What a signature cannot say: that two operands are of one kind.
  static bool OperandsAgree(const Node& node, const std::vector<ShapePtr>& shapes) {
    if (node.name == "==" || node.name == "!=") return Compatible(shapes[0], shapes[1]);
    return node.name != "in" || KindOf(shapes[1]) != Kind::kList || Compatible(shapes[0], shapes[1]->items);
  }

  ShapePtr VisitCondition(Node& node) {
    const ShapePtr test = Require(node.operands[0], Kind::kBool);
    const ShapePtr yes = Visit(node.operands[1]);
    const ShapePtr no = Visit(node.operands[2]);
    return Compatible(yes, no) ? Either(yes, no) : RefuseOperands(node, {test, yes, no});
  }

  ShapePtr VisitCollection(Node& node) {
    const size_t stride = node.op == Op::kMap ? 2 : 1;
    ShapePtr items;
    for (size_t i = 0; i < node.operands.size(); ++i) {
      const ShapePtr shape = Visit(node.operands[i]);
      if (i % stride != stride - 1) continue;
      if (formats_ == 0 && !Homogeneous(items, shape)) {
        Refuse(node.operands[i],
               fmt::format("expected type '{}' but found '{}'", KindName(items->kind), KindName(shape->kind)));
      }
      items = i < stride ? shape : Either(items, shape);
    }
    const size_t size = node.operands.size() / stride;
    return ShapeOf(node.op == Op::kMap ? Kind::kMap : Kind::kList, items, static_cast<double>(size));
  }

  ShapePtr VisitFallback(Node& node) {
    const ShapePtr optional = Require(node.operands[0], Kind::kOptional);
    if (node.name == "or") return Either(optional, Require(node.operands[1], Kind::kOptional));
    const ShapePtr other = Visit(node.operands[1]);
    if (optional == DynShape()) return nullptr;
    return Compatible(ItemsOf(optional), other) ? ItemsOf(optional) : RefuseOperands(node, {optional, other});
  }

  ShapePtr VisitMacro(Node& node) {
    const bool on_optional = node.macro == Macro::kOptMap || node.macro == Macro::kOptFlatMap;
    const ShapePtr range = on_optional ? Require(node.operands[0], Kind::kOptional) : Visit(node.operands[0]);
    if (!on_optional && !MayBe(range, Kind::kList) && range->kind != Kind::kMap) {
      return Refuse(node,
                    fmt::format("expression of type '{}' cannot be range of a comprehension", KindName(range->kind)));
    }
    // A single variable takes a list's items, but a map's keys.
    const ShapePtr last = node.bound.size() == 1 && KindOf(range) == Kind::kMap ? nullptr : ItemsOf(range);
    if (node.bound.size() == 2) scope_.push_back({node.bound[0], nullptr});
    scope_.push_back({node.bound.back(), last});
    if (node.operands.size() == 3) Require(node.operands[1], Kind::kBool);
    ShapePtr result = VisitBody(node.macro, node.operands.back(), last, MaxSizeOf(range));
    scope_.resize(scope_.size() - node.bound.size());
    return result;
  }

  ShapePtr VisitBody(Macro macro, Node& body, const ShapePtr& item, double size) {
    switch (macro) {
      case Macro::kFilter:
        Require(body, Kind::kBool);
        return ShapeOf(Kind::kList, item, size);
      case Macro::kSortBy:
        Visit(body);
        return ShapeOf(Kind::kList, item, size);
      case Macro::kMapToList:
        return ShapeOf(Kind::kList, Visit(body), size);
      case Macro::kMapValues:
        return ShapeOf(Kind::kMap, Visit(body));
      case Macro::kMapEntries:
        return Require(body, Kind::kMap);
      case Macro::kOptMap:
        return ShapeOf(Kind::kOptional, Visit(body));
      case Macro::kOptFlatMap:
        return Require(body, Kind::kOptional);
      default:
        Require(body, Kind::kBool);
        return ShapeOf(Kind::kBool);
    }
  }

  const std::string_view source_;
  std::vector<Variable> scope_;
  const size_t declared_;
  int formats_ = 0;  // How many calls of format() enclose this node: only there may a list mix kinds.
  CheckResult checked_;
  std::optional<Error> mistake_;
};

}  // namespace

Result<CheckResult> Check(std::string_view source, Node& root, std::span<const Variable> variables) {
  return Checker(source, variables).CheckAll(root);
}

}  // namespace skiff::cel
