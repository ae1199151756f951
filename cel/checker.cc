#include <algorithm>
#include <optional>
#include <utility>

#include "base/text.h"
#include "cel/lexer.h"
#include "cel/literals.h"
#include "cel/syntax.h"
#include "cel/types.h"

namespace skiff::cel {
namespace {

// The types of the parameters, then that of the result.
using Signature = std::vector<ShapePtr>;

// Of an index, a condition or a fallback, which the evaluator has built in.
std::vector<Signature> SignaturesOf(const Node& node) {
  const ShapePtr& a = ParameterA();
  const ShapePtr& b = ParameterB();
  const ShapePtr fallback = node.name == "or" ? OptionalOf(a) : a;
  if (node.op == Op::kCondition) return {Signature{Type(Kind::kBool).shape, a, a, a}};
  if (node.op == Op::kFallback) return {Signature{OptionalOf(a), fallback, fallback}};
  const bool optional = node.optional;
  const ShapePtr index = Type(Kind::kInt).shape;
  return {{ListOf(a), index, optional ? OptionalOf(a) : a},
          {MapOf(a, b), a, optional ? OptionalOf(b) : b},
          {OptionalOf(ListOf(a)), index, OptionalOf(a)},
          {OptionalOf(MapOf(a, b)), a, OptionalOf(b)}};
}

// "a.b.c", if the node is nothing but such a name.
std::string DottedName(const Node& node) {
  if (node.op == Op::kVariable) return node.name;
  const std::string before = node.op == Op::kSelect && !node.optional ? DottedName(node.operands[0]) : "";
  return before.empty() ? "" : before + "." + node.name;
}

// An operator is shown with a blank for each operand.
std::string FunctionName(const Node& node) {
  if (node.op == Op::kIndex) return node.optional ? "_[?_]" : "_[_]";
  if (node.op == Op::kCondition) return "_?_:_";
  if (node.name == "in") return "@in";
  if (node.name.find_first_of("+-*/%!<>=") != 0) return node.name;
  return (node.operands.size() == 2 ? "_" : "") + node.name + "_";
}

// Infers each node's type as Kubernetes does. Past a mistake it goes on with dyn, so that the expression can still run.
class Checker {
 public:
  Checker(std::string_view source, std::span<const Variable> variables)
      : source_(source),
        declared_(variables),
        scope_(variables.begin(), variables.end()),
        types_(20'000 + 100 * std::ssize(source)) {}

  Result<CheckResult> CheckAll(Node& root) {
    Visit(root);
    Finish(root);
    if (undeclared_) return *undeclared_;
    if (types_.gave_up()) return MistakeAt(source_, root.position, "the types of this expression are too large");
    const std::optional<LiteralMistake> literal = PrepareLiterals(root, declared_);
    if (literal && !checked_.mistake) checked_.mistake = MistakeAt(source_, literal->position, literal->what);
    checked_.result = root.shape->kind;
    return std::move(checked_);
  }

 private:
  std::string Name(const ShapePtr& type) { return checked_.mistake ? "" : TypeName(types_.Final(type), declared_); }

  ShapePtr Refuse(const Node& node, std::string_view what) {
    if (!checked_.mistake) checked_.mistake = MistakeAt(source_, node.position, what);
    return DynShape();
  }

  void NoteUndeclared(const Node& node, std::optional<Error>& first) const {
    if (first) return;
    first = MistakeAt(source_, node.position, fmt::format("undeclared reference to '{}' (in container '')", node.name));
  }

  ShapePtr RefuseOperands(const Node& node) {
    std::vector<std::string> names;
    for (const Node& operand : node.operands) names.push_back(Name(operand.shape));
    return Refuse(node, fmt::format("found no matching overload for '{}' applied to '{}({})'", FunctionName(node),
                                    node.method ? names[0] + "." : "",
                                    fmt::join(std::span(names).subspan(node.method ? 1 : 0), ", ")));
  }

  void Require(Node& node, const Type& wanted) {
    if (types_.Assign(Visit(node), wanted)) return;
    Refuse(node, fmt::format("expected type '{}' but found '{}'", Name(wanted.shape), Name(node.shape)));
  }

  // The type of what the node holds, which must be an optional.
  ShapePtr RequireOptional(Node& node) {
    const ShapePtr held = types_.NewVariable();
    Require(node, OptionalOf(held));
    return types_.Resolved(held);
  }

  std::optional<size_t> SlotOf(std::string_view name) const {
    for (size_t slot = scope_.size(); slot-- > 0;) {
      if (scope_[slot].name == name) return slot;
    }
    return std::nullopt;
  }

  void Finish(Node& node) {
    node.shape = types_.Final(node.shape);
    for (Node& operand : node.operands) Finish(operand);
  }

  ShapePtr Visit(Node& node) { return node.shape = Type(Infer(node)).shape; }

  std::vector<ShapePtr> VisitOperands(Node& node) {
    std::vector<ShapePtr> types;
    for (Node& operand : node.operands) types.push_back(Visit(operand));
    return types;
  }

  ShapePtr Infer(Node& node) {
    if (ShapePtr type = NameType(node)) return type;
    switch (node.op) {
      case Op::kConstant:
        return Type(node.constant.kind()).shape;
      case Op::kVariable:
        return VisitVariable(node);
      case Op::kSelect:
      case Op::kHas:
        return VisitSelection(node);
      case Op::kCall:
        return VisitCall(node);
      case Op::kIndex:
      case Op::kCondition:
      case Op::kFallback:
        return VisitOperator(node);
      case Op::kList:
      case Op::kMap:
        return VisitCollection(node);
      case Op::kUnwrap:
        return RequireOptional(node.operands[0]);
      case Op::kMacro:
        return VisitMacro(node);
      default:
        for (Node& operand : node.operands) Require(operand, Kind::kBool);
        return Type(Kind::kBool).shape;
    }
  }

  // Turns the name of a type, such as `string`, into a constant. Null for any other node.
  ShapePtr NameType(Node& node) {
    const std::string name = DottedName(node);
    if (name.empty() || SlotOf(Cut(name, '.').first)) return nullptr;
    for (int kind = static_cast<int>(Kind::kNull); kind < static_cast<int>(Kind::kError); ++kind) {
      if (KindName(static_cast<Kind>(kind)) != name) continue;
      node = Node{.position = node.position, .name = name, .constant = Value::Textual(Kind::kType, name)};
      if (name.starts_with("kubernetes.")) NoteUndeclared(node, checked_.unavailable);
      return TypeOfType(static_cast<Kind>(kind));
    }
    return nullptr;
  }

  ShapePtr VisitVariable(Node& node) {
    const std::optional<size_t> slot = SlotOf(node.name);
    if (!slot) {
      NoteUndeclared(node, undeclared_);
      return DynShape();
    }
    node.slot = *slot;
    if (*slot < declared_.size() && !Contains(checked_.used_variables, node.name)) {
      checked_.used_variables.push_back(node.name);
    }
    return scope_[*slot].shape;
  }

  ShapePtr VisitSelection(Node& node) {
    const ShapePtr operand = types_.Resolved(Visit(node.operands[0]));
    const bool chained = operand->kind == Kind::kOptional;
    node.property = UnescapeProperty(node.name);
    const ShapePtr field = FieldOf(node, chained ? Type(operand->items).shape : operand);
    if (node.op == Op::kHas) return Type(Kind::kBool).shape;
    return chained || node.optional ? OptionalOf(field) : field;
  }

  ShapePtr FieldOf(const Node& node, const ShapePtr& operand) {
    if (IsMapType(*operand)) return operand->items;
    if (operand->kind == Kind::kAny) {
      types_.Assign(DynShape(), operand);
      return DynShape();
    }
    if (!operand->record) return Refuse(node, fmt::format("type '{}' does not support field selection", Name(operand)));
    const bool of_variables = operand->kind == Kind::kVariables;
    const auto field = operand->fields.find(of_variables ? node.name : node.property);
    const bool well_spelt = of_variables || IsReservedWord(node.name) || EscapeProperty(node.property) == node.name;
    if (field == operand->fields.end() || !well_spelt || (field->second && field->second->untyped)) {
      return Refuse(node, fmt::format("undefined field '{}'", node.name));
    }
    if (of_variables) checked_.selected_variables.push_back(node.name);
    return field->second;
  }

  // Whether the operands fit this overload. If several that fit disagree on the result, it is dyn.
  bool Fits(std::span<const ShapePtr> operands, const Signature& signature, ShapePtr& result) {
    const ShapePtr type = types_.Apply(operands, signature);
    if (type) result = !result || (!types_.gave_up() && SameType(result, type)) ? type : DynShape();
    return type != nullptr;
  }

  ShapePtr VisitOperator(Node& node) {
    const std::vector<ShapePtr> operands = VisitOperands(node);
    ShapePtr result;
    for (const Signature& signature : SignaturesOf(node)) Fits(operands, signature, result);
    return result ? result : RefuseOperands(node);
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
      NoteUndeclared(node, checked_.unavailable);
      return DynShape();  // It may be a macro, whose arguments cannot be checked.
    }
    const std::vector<ShapePtr> operands = VisitOperands(node);
    std::vector<const Overload*> fitting;
    ShapePtr result;
    for (const Overload* overload : node.overloads) {
      if ((overload->form == Form::kMethod) == node.method && Fits(operands, overload->signature, result)) {
        fitting.push_back(overload);
      }
    }
    if (fitting.empty()) return RefuseOperands(node);
    if (fitting[0]->stored_only) NoteUndeclared(node, checked_.unavailable);
    node.overloads = std::move(fitting);
    return result;
  }

  ShapePtr VisitCollection(Node& node) {
    const size_t stride = node.op == Op::kMap ? 2 : 1;
    ShapePtr joined[2];
    for (size_t i = 0; i < node.operands.size(); ++i) {
      const ShapePtr type = Visit(node.operands[i]);
      joined[i % stride] = i < stride ? type : types_.Join(joined[i % stride], type);
    }
    for (ShapePtr& type : std::span(joined).first(stride)) {
      if (!type) type = types_.NewVariable();
    }
    return node.op == Op::kMap ? MapOf(joined[0], joined[1]) : ListOf(joined[0]);
  }

  // The types of a macro's key or index, and of its value.
  std::pair<ShapePtr, ShapePtr> VisitRange(Macro macro, Node& range) {
    if (macro == Macro::kOptMap || macro == Macro::kOptFlatMap) return {nullptr, RequireOptional(range)};
    const ShapePtr type = types_.Resolved(Visit(range));
    if (type->kind == Kind::kList) return {Type(Kind::kInt).shape, type->items};
    if (IsMapType(*type)) return {type->keys, type->items};
    if (type->kind == Kind::kAny) {
      types_.Assign(DynShape(), type);
    } else {
      Refuse(range,
             fmt::format("expression of type '{}' cannot be range of a comprehension (must be list, map, or dynamic)",
                         Name(type)));
    }
    return {DynShape(), DynShape()};
  }

  ShapePtr VisitMacro(Node& node) {
    if (node.macro == Macro::kSortBy || (node.name == "existsOne" && node.bound.size() == 1)) {
      NoteUndeclared(node, checked_.unavailable);
    }
    const auto [key, value] = VisitRange(node.macro, node.operands[0]);
    // A single variable takes a list's items, but a map's keys.
    const bool of_keys = node.bound.size() == 1 && IsMapType(*types_.Resolved(node.operands[0].shape));
    if (node.bound.size() == 2) scope_.push_back({node.bound[0], key});
    scope_.push_back({node.bound.back(), of_keys ? key : value});
    if (node.operands.size() == 3) Require(node.operands[1], Kind::kBool);
    ShapePtr result = VisitBody(node.macro, node.operands.back(), key, of_keys ? key : value);
    scope_.resize(scope_.size() - node.bound.size());
    return result;
  }

  ShapePtr VisitBody(Macro macro, Node& body, const ShapePtr& key, const ShapePtr& item) {
    switch (macro) {
      case Macro::kFilter:
        Require(body, Kind::kBool);
        return ListOf(item);
      case Macro::kSortBy:
        Visit(body);
        return ListOf(item);
      case Macro::kMapToList:
        return ListOf(Visit(body));
      case Macro::kMapValues:
        return MapOf(key, Visit(body));
      case Macro::kMapEntries: {
        const ShapePtr map = MapOf(types_.NewVariable(), types_.NewVariable());
        Require(body, map);
        return types_.Resolved(map);
      }
      case Macro::kOptMap:
        return OptionalOf(Visit(body));
      case Macro::kOptFlatMap:
        RequireOptional(body);
        return body.shape;
      default:
        Require(body, Kind::kBool);
        return Type(Kind::kBool).shape;
    }
  }

  const std::string_view source_;
  const std::span<const Variable> declared_;
  std::vector<Variable> scope_;
  TypeBindings types_;
  CheckResult checked_;
  std::optional<Error> undeclared_;  // A variable, without which it cannot run.
};

}  // namespace

Result<CheckResult> CheckLeniently(std::string_view source, Node& root, std::span<const Variable> variables) {
  return Checker(source, variables).CheckAll(root);
}

Result<CheckResult> Check(std::string_view source, Node& root, std::span<const Variable> variables) {
  CheckResult checked = SKIFF_TRY(CheckLeniently(source, root, variables));
  if (checked.mistake) return *checked.mistake;
  return checked;
}

}  // namespace skiff::cel
