#include <optional>
#include <utility>

#include "cel/activation.h"
#include "cel/syntax.h"

namespace skiff::cel {
namespace {

// A failure for a value of the wrong kind, unless it is one already.
Value Unfit(const Value& value) { return value.failed() ? value : NoOverload(); }

std::optional<Value> ItemAt(const Value& list, const Value& index) {
  const bool within = index.count() >= 0 && index.count() < static_cast<Wide>(list.size());
  return within ? std::optional(list.At(static_cast<size_t>(index.count()))) : std::nullopt;
}

class Evaluator {
 public:
  Evaluator(std::vector<Value> variables, Meter& meter, Activation* activation)
      : scope_(std::move(variables)), meter_(meter), activation_(activation) {}

  Value Visit(const Node& node) {
    if (!meter_.ChargeScan(node.op == Op::kConstant ? 1 : 10)) return OverBudget();
    switch (node.op) {
      case Op::kConstant:
        return node.constant;
      case Op::kVariable:
        return scope_[node.slot];
      case Op::kSelect:
      case Op::kHas:
      case Op::kIndex:
        return Access(node);
      case Op::kCall:
        return Invoke(node);
      case Op::kAnd:
      case Op::kOr:
        return Decide(node.op == Op::kOr, node.operands.size(), [&](size_t i) { return Visit(node.operands[i]); });
      case Op::kCondition:
        return Choose(node);
      case Op::kList:
      case Op::kMap:
        return Collect(node);
      case Op::kUnwrap:
        return Visit(node.operands[0]);
      case Op::kFallback:
        return FallBack(node);
      case Op::kMacro:
        return Expand(node);
    }
    return NoOverload();
  }

 private:
  // || if `decisive`, else &&. A decisive term wins wherever it stands, even after one that failed.
  template <typename Term>
  Value Decide(bool decisive, size_t count, const Term& term) {
    Value outcome = Value::Bool(!decisive);
    for (size_t i = 0; i < count && !meter_.exhausted(); ++i) {
      Value value = term(i);
      if (value.Is(decisive)) return value;
      if (!value.Is(!decisive) && !outcome.failed()) outcome = Unfit(value);
    }
    return outcome;
  }

  Value Choose(const Node& node) {
    const Value test = Visit(node.operands[0]);
    return test.kind() == Kind::kBool ? Visit(node.operands[test.Is(true) ? 1 : 2]) : Unfit(test);
  }

  Value FallBack(const Node& node) {
    const Value optional = Visit(node.operands[0]);
    if (optional.kind() != Kind::kOptional) return Unfit(optional);
    if (optional.size() == 0) return Visit(node.operands[1]);
    return node.name == "or" ? optional : optional.At(0);
  }

  Value Access(const Node& node) {
    const Value operand = Visit(node.operands[0]);
    const Value key = node.op == Op::kIndex ? Visit(node.operands[1]) : Value();
    if (operand.failed() || key.failed()) return operand.failed() ? operand : key;
    if (operand.kind() != Kind::kOptional) return Reach(node, operand, key, node.optional);
    if (operand.size() == 1) return Reach(node, operand.At(0), key, true);
    return node.op == Op::kHas ? Value::Bool(false) : operand;
  }

  Value Reach(const Node& node, const Value& operand, const Value& key, bool optional) {
    const bool indexed = node.op == Op::kIndex;
    std::optional<Value> found;
    if (operand.kind() == Kind::kMap) {
      meter_.ChargeScan(operand.search_steps());
      const bool escaped = operand.shape() && operand.shape()->record;
      found = indexed ? operand.Find(key) : operand.FindField(escaped ? node.property : node.name);
    } else if (!indexed && operand.kind() == Kind::kVariables && activation_ != nullptr) {
      found = activation_->FindVariable(node.name);
    } else if (!indexed && operand.kind() == Kind::kAuthorizer && node.name == "requestResource") {
      found = Value::Textual(Kind::kResourceCheck, std::string(operand.text()));
    } else if (indexed && operand.kind() == Kind::kList && (key.kind() == Kind::kInt || key.kind() == Kind::kUint)) {
      found = ItemAt(operand, key);
    } else if (indexed && !(optional && operand.kind() == Kind::kNull)) {
      return NoOverload();
    }
    if (node.op == Op::kHas) return Value::Bool(found.has_value());
    if (optional) return Value::Optional(std::move(found));
    if (found) return *found;
    const std::string_view what = operand.kind() == Kind::kList && indexed ? "index out of bounds" : "no such key";
    return Value::Failure(fmt::format("{}: {}", what, indexed ? Display(key).value_or("?") : node.name));
  }

  Value Invoke(const Node& node) {
    if (node.overloads.empty()) return Value::Failure(fmt::format("the function {} is not implemented", node.name));
    std::vector<Value> values;
    values.reserve(node.operands.size());
    for (const Node& operand : node.operands) {
      if (values.emplace_back(Visit(operand)).failed()) return values.back();
    }
    for (const Overload* overload : node.overloads) {
      if (overload->Accepts(values)) return overload->call({values, meter_, node.pattern.get(), activation_});
    }
    return NoOverload();
  }

  Value Collect(const Node& node) {
    const bool map = node.op == Op::kMap;
    std::vector<Value> values;
    for (const Node& operand : node.operands) {
      Value value = Visit(operand);
      if (value.failed() || (operand.op == Op::kUnwrap && value.kind() != Kind::kOptional)) return Unfit(value);
      if (operand.op != Op::kUnwrap) {
        values.push_back(std::move(value));
      } else if (value.size() == 1) {
        values.push_back(value.At(0));
      } else if (map) {
        values.pop_back();
      }
    }
    return map ? MapOfDistinct(std::move(values)) : Value::List(std::move(values));
  }

  Value MapOfDistinct(std::vector<Value> entries) {
    std::vector<Value> keys;
    for (size_t i = 0; i < entries.size(); i += 2) keys.push_back(entries[i]);
    if (!AllDistinct(keys, meter_)) return Value::Failure("insert failed: a key is repeated");
    return Value::Map(std::move(entries));
  }

  Value Expand(const Node& node) {
    const Value range = Visit(node.operands[0]);
    const bool on_optional = node.macro == Macro::kOptMap || node.macro == Macro::kOptFlatMap;
    const bool fits =
        on_optional ? range.kind() == Kind::kOptional : range.kind() == Kind::kList || range.kind() == Kind::kMap;
    if (!fits) return Unfit(range);
    scope_.resize(scope_.size() + node.bound.size());
    Value result = Fold(node, range);
    scope_.resize(scope_.size() - node.bound.size());
    return result;
  }

  // Gives the macro's variables the values of one step. A single one takes a list's items, but a map's keys.
  void Bind(const Node& node, const Value& range, size_t index) {
    if (node.bound.size() == 2) scope_[scope_.size() - 2] = range.KeyAt(index);
    scope_.back() = node.bound.size() == 1 && range.kind() == Kind::kMap ? range.KeyAt(index) : range.At(index);
  }

  Value Fold(const Node& node, const Value& range) {
    const auto body = [&](size_t index) {
      Bind(node, range, index);
      return Visit(node.operands.back());
    };
    switch (node.macro) {
      case Macro::kAll:
      case Macro::kExists:
        return Decide(node.macro == Macro::kExists, range.size(), body);
      case Macro::kOptMap:
        return range.size() == 0 ? range : Value::Optional(body(0));
      case Macro::kOptFlatMap:
        return range.size() == 0 ? range : body(0);
      default:
        return Gather(node, range);
    }
  }

  Value Gather(const Node& node, const Value& range) {
    const bool tests = node.macro == Macro::kFilter || node.macro == Macro::kExistsOne;
    std::vector<Value> gathered;
    for (size_t i = 0; i < range.size(); ++i) {
      Bind(node, range, i);
      if (tests || node.operands.size() == 3) {
        const Value kept = Visit(node.operands[1]);
        if (kept.kind() != Kind::kBool) return Unfit(kept);
        if (kept.Is(false)) continue;
      }
      Value value = tests ? scope_.back() : Visit(node.operands.back());
      if (value.failed() || !meter_.Charge(1)) return Unfit(value);
      if (node.macro == Macro::kMapValues) gathered.push_back(range.KeyAt(i));
      gathered.push_back(std::move(value));
    }
    switch (node.macro) {
      case Macro::kExistsOne:
        return Value::Bool(gathered.size() == 1);
      case Macro::kMapValues:
        return Value::Map(std::move(gathered));
      case Macro::kMapEntries:
        return Merge(gathered);
      case Macro::kSortBy:
        return range.kind() == Kind::kList ? SortedBy(range, gathered, meter_) : NoOverload();
      default:
        return Value::List(std::move(gathered));
    }
  }

  Value Merge(const std::vector<Value>& maps) {
    std::vector<Value> entries;
    for (const Value& map : maps) {
      if (map.kind() != Kind::kMap || !meter_.Charge(map.size())) return NoOverload();
      for (size_t i = 0; i < map.size(); ++i) entries.insert(entries.end(), {map.KeyAt(i), map.At(i)});
    }
    return MapOfDistinct(std::move(entries));
  }

  std::vector<Value> scope_;
  Meter& meter_;
  Activation* const activation_;  // May be null.
};

}  // namespace

Value Run(const Node& root, std::vector<Value> variables, Meter& meter) {
  return Run(root, std::move(variables), meter, nullptr);
}

Value Run(const Node& root, std::vector<Value> variables, Meter& meter, Activation* activation) {
  return Evaluator(std::move(variables), meter, activation).Visit(root);
}

}  // namespace skiff::cel
