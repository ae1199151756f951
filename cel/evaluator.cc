#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <utility>

#include "cel/activation.h"
#include "cel/cost.h"
#include "cel/syntax.h"

namespace skiff::cel {
namespace {

// A failure for a value of the wrong kind, unless it is one already.
Value Unfit(const Value& value) { return value.failed() ? value : NoOverload(); }

// Kubernetes charges next to nothing for some things that take long, such as joining lists. So the work that is
// really done is counted too, and is charged instead if it comes to more than this for each unit of cost.
constexpr int64_t kWorkPerUnitOfCost = 4;
constexpr int64_t kFreeWork = 100;

std::optional<Value> ItemAt(const Value& list, const Value& index) {
  const bool real = index.kind() == Kind::kDouble;
  if (!real && index.kind() != Kind::kInt && index.kind() != Kind::kUint) {
    return Value::Failure(fmt::format("unsupported index type '{}' in list", KindName(index.kind())));
  }
  const double place = real ? index.real() : static_cast<double>(index.count());
  if (place != std::trunc(place)) return Value::Failure(fmt::format("unsupported index value {} in list", place));
  if (place < 0 || place >= static_cast<double>(list.size())) return std::nullopt;
  return list.At(static_cast<size_t>(place));
}

bool IsAccess(const Node& node) { return node.op == Op::kSelect || node.op == Op::kHas || node.op == Op::kIndex; }

// A variable costs a unit, and so does whatever else is the start of a chain of fields and indexes, but a condition.
bool CostsAUnitToStart(const Node& node) {
  const Node* start = &node;
  while (IsAccess(*start)) start = start->operands.data();
  return start == &node ? node.op == Op::kVariable : start->op != Op::kCondition;
}

// Charges what Kubernetes does, where a macro is a loop with an accumulator, whose upkeep costs too.
class Evaluator {
 public:
  Evaluator(std::vector<Value> variables, Meter& meter, Activation* activation)
      : scope_(std::move(variables)),
        cost_(meter),
        work_(std::min(meter.left(), int64_t{1} << 50) * kWorkPerUnitOfCost + kFreeWork),
        activation_(activation) {}

  Value RunAll(const Node& root) {
    const int64_t cost_allowed = cost_.left();
    const int64_t work_allowed = work_.left();
    Value result = Visit(root);
    const int64_t due = (work_allowed - work_.left() - kFreeWork) / kWorkPerUnitOfCost + (work_.exhausted() ? 1 : 0);
    cost_.Charge(std::max<int64_t>(0, due - (cost_allowed - cost_.left())));
    return result;
  }

 private:
  // A step in a chain of fields and indexes. After an optional one, what is missing is no failure.
  struct Reached {
    std::optional<Value> value;
    bool optional = false;
  };

  bool Stopped() const { return cost_.exhausted() || work_.exhausted(); }

  Value Visit(const Node& node) {
    if (CostsAUnitToStart(node)) cost_.Charge(1);
    return VisitInPlace(node);
  }

  // As an index or a branch of a condition, a chain costs nothing to start.
  Value VisitInPlace(const Node& node) {
    work_.ChargeScan(node.op == Op::kConstant ? 1 : 10);
    if (Stopped()) return OverBudget();
    if (node.folded) return node.constant;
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

  // || if `decisive`, else &&. A decisive term wins wherever it stands, even after one that failed.
  template <typename Term>
  Value Decide(bool decisive, size_t count, const Term& term) {
    Value outcome = Value::Bool(!decisive);
    for (size_t i = 0; i < count && !Stopped(); ++i) {
      Value value = term(i);
      if (value.Is(decisive)) return value;
      if (!value.Is(!decisive) && !outcome.failed()) outcome = Unfit(value);
    }
    return outcome;
  }

  Value Choose(const Node& node) {
    const Value test = Visit(node.operands[0]);
    return test.kind() == Kind::kBool ? VisitInPlace(node.operands[test.Is(true) ? 1 : 2]) : Unfit(test);
  }

  Value FallBack(const Node& node) {
    Value optional = Visit(node.operands[0]);
    if (optional.kind() != Kind::kOptional) return optional;
    if (optional.size() == 0) return Visit(node.operands[1]);
    return node.name == "or" ? optional : optional.At(0);
  }

  Value Access(const Node& node) {
    Reached reached = Follow(node);
    if (reached.value && reached.value->failed()) return *reached.value;
    if (node.op == Op::kHas) return Value::Bool(reached.value.has_value());
    return reached.optional ? Value::Optional(std::move(reached.value)) : *reached.value;
  }

  Reached StartChain(const Node& node) {
    Value start = VisitInPlace(node);
    if (start.kind() != Kind::kOptional) return {std::move(start)};
    return {start.size() == 1 ? std::optional(start.At(0)) : std::nullopt, true};
  }

  Reached Follow(const Node& node) {
    const Node& before = node.operands[0];
    Reached from = before.op == Op::kSelect || before.op == Op::kIndex ? Follow(before) : StartChain(before);
    if (!from.value || from.value->failed()) return from;
    const Value key = node.op == Op::kIndex ? VisitInPlace(node.operands[1]) : Value();
    if (node.op == Op::kIndex && !IsKeyKind(key.kind())) return {key.failed() ? key : InvalidKey(key)};
    Reached next{Member(node, *from.value, key), from.optional || node.optional};
    if (node.op == Op::kHas || (next.optional && !next.value)) return next;
    cost_.Charge(1);
    if (next.value) return next;
    const std::string_view what = from.value->kind() == Kind::kList ? "index out of bounds" : "no such key";
    return {Value::Failure(fmt::format("{}: {}", what, node.op == Op::kIndex ? *Display(key) : node.name))};
  }

  std::optional<Value> Member(const Node& node, const Value& operand, const Value& key) {
    const bool indexed = node.op == Op::kIndex;
    if (operand.kind() == Kind::kList) return ItemAt(operand, indexed ? key : Value::String(""));
    if (operand.kind() == Kind::kMap) {
      work_.ChargeScan(operand.search_steps() + (key.kind() == Kind::kString ? key.text().size() : 0));
      const bool escaped = operand.shape() && operand.shape()->record;
      if (!indexed) return operand.FindField(escaped ? node.property : node.name);
      return escaped && key.kind() == Kind::kString ? operand.FindField(UnescapeProperty(key.text()))
                                                    : operand.Find(key);
    }
    if (!indexed && operand.kind() == Kind::kVariables && activation_ != nullptr) {
      return activation_->FindVariable(node.name);
    }
    if (!indexed && operand.kind() == Kind::kAuthorizer && node.name == "requestResource") {
      return Value::Textual(Kind::kResourceCheck, std::string(operand.text()));
    }
    return std::nullopt;
  }

  Value Invoke(const Node& node) {
    if (node.overloads.empty()) return Value::Failure(fmt::format("the function {} is not implemented", node.name));
    std::vector<Value> values;
    values.reserve(node.operands.size());
    for (const Node& operand : node.operands) {
      if (values.emplace_back(Visit(operand)).failed()) return values.back();
    }
    for (const Overload* overload : node.overloads) {
      if (!overload->Accepts(values)) continue;
      Value result = overload->call({values, work_, node.pattern.get(), activation_});
      cost_.Charge(ActualCostOfCall(node, *overload, values, result, work_));
      return result;
    }
    return NoOverload();
  }

  Value Collect(const Node& node) {
    const bool map = node.op == Op::kMap;
    cost_.Charge(map ? kCostOfMap : kCostOfList);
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
    return map ? MapFrom(values, /*last_wins=*/true) : Value::List(std::move(values));
  }

  Value MapFrom(const std::vector<Value>& entries, bool last_wins) {
    std::map<std::pair<Kind, std::string>, size_t> places;
    std::vector<Value> kept;
    for (size_t i = 0; i < entries.size(); i += 2) {
      const std::string key = Display(entries[i]).value_or(std::to_string(i));
      if (!work_.ChargeScan(10 + key.size())) return OverBudget();
      const auto [place, fresh] = places.try_emplace({entries[i].kind(), key}, kept.size());
      if (!fresh && !last_wins) return Value::Failure(fmt::format("insert failed: key {} already exists", key));
      if (fresh) kept.insert(kept.end(), 2, entries[i]);
      kept[place->second + 1] = entries[i + 1];
    }
    return Value::Map(std::move(kept));
  }

  Value Expand(const Node& node) {
    const int64_t left = cost_.left();
    const Value range = Visit(node.operands[0]);
    const bool on_optional = node.macro == Macro::kOptMap || node.macro == Macro::kOptFlatMap;
    const bool fits =
        on_optional ? range.kind() == Kind::kOptional : range.kind() == Kind::kList || range.kind() == Kind::kMap;
    if (!fits) return Unfit(range);
    // Kubernetes evaluates an optional once to test it, and again for its value.
    const bool present = on_optional && range.size() == 1;
    cost_.Charge(!on_optional ? 1 : 2 + (present ? left - cost_.left() + (node.macro == Macro::kOptMap ? 1 : 0) : 0));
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
      case Macro::kExists: {
        const bool decisive = node.macro == Macro::kExists;
        const size_t upkeep = CostOfStep(node.macro);
        return Decide(decisive, range.size(), [&](size_t index) {
          Value value = body(index);
          const bool cut_short = value.Is(decisive) && index + 1 < range.size();
          cost_.Charge(upkeep + (cut_short ? upkeep - 1 : 0));
          return value;
        });
      }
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
    const Node& body = node.operands.back();
    const bool appends_constant = node.macro == Macro::kMapToList && (body.op == Op::kConstant || body.folded);
    const size_t upkeep = CostOfStep(node.macro) - (appends_constant ? kCostOfList : 0);
    std::vector<Value> gathered;
    for (size_t i = 0; i < range.size(); ++i) {
      Bind(node, range, i);
      if (tests || node.operands.size() == 3) {
        const Value kept = Visit(node.operands[1]);
        if (kept.kind() != Kind::kBool) return Unfit(kept);
        if (kept.Is(false)) continue;
      }
      Value value = tests ? scope_.back() : Visit(body);
      if (value.failed() || !cost_.Charge(upkeep)) return Unfit(value);
      if (node.macro == Macro::kMapValues) gathered.push_back(range.KeyAt(i));
      gathered.push_back(std::move(value));
    }
    switch (node.macro) {
      case Macro::kExistsOne:
        cost_.Charge(1);
        return Value::Bool(gathered.size() == 1);
      case Macro::kMapValues:
        return Value::Map(std::move(gathered));
      case Macro::kMapEntries:
        return Merge(gathered);
      case Macro::kSortBy:
        return range.kind() == Kind::kList ? SortedBy(range, gathered, work_) : NoOverload();
      default:
        return Value::List(std::move(gathered));
    }
  }

  Value Merge(const std::vector<Value>& maps) {
    std::vector<Value> entries;
    for (const Value& map : maps) {
      if (map.kind() != Kind::kMap || !work_.Charge(map.size())) return NoOverload();
      for (size_t i = 0; i < map.size(); ++i) entries.insert(entries.end(), {map.KeyAt(i), map.At(i)});
    }
    return MapFrom(entries, /*last_wins=*/false);
  }

  std::vector<Value> scope_;
  Meter& cost_;
  Meter work_;
  Activation* const activation_;  // May be null.
};

}  // namespace

Value Run(const Node& root, std::vector<Value> variables, Meter& meter) {
  return Run(root, std::move(variables), meter, nullptr);
}

Value Run(const Node& root, std::vector<Value> variables, Meter& meter, Activation* activation) {
  return Evaluator(std::move(variables), meter, activation).RunAll(root);
}

}  // namespace skiff::cel
