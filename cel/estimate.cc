// Kubernetes' estimate of what an expression could cost, warts included: it decides which rules may be stored.

#include <algorithm>
#include <cmath>
#include <memory>
#include <optional>
#include <utility>

#include "base/text.h"
#include "cel/cost.h"
#include "cel/schema_path.h"
#include "cel/syntax.h"

namespace skiff::cel {
namespace {

constexpr double kUnbounded = 0x1p64;

struct SizeRange {
  double least = 0;
  double most = kUnbounded;
};

SizeRange Exactly(size_t size) { return {static_cast<double>(size), static_cast<double>(size)}; }
SizeRange UpTo(double size) { return {0, std::min(size, kUnbounded)}; }
SizeRange Covering(SizeRange a, SizeRange b) { return {std::min(a.least, b.least), std::max(a.most, b.most)}; }

std::optional<SizeRange> CoveringIfKnown(std::optional<SizeRange> a, std::optional<SizeRange> b) {
  return a && b ? std::optional(Covering(*a, *b)) : std::nullopt;
}

bool IsScalarType(const ShapePtr& type) {
  if (!type) return false;
  if (type->kind == Kind::kOptional) return IsScalarType(type->items);
  return (type->kind >= Kind::kBool && type->kind <= Kind::kDouble) || type->kind == Kind::kDuration ||
         type->kind == Kind::kTimestamp;
}

// What is known of one node.
struct Estimate {
  ShapePtr type;
  double cost = 0;
  SchemaPath path;
  std::optional<SizeRange> size;       // Once it is settled.
  std::optional<SizeRange> item_size;  // Of the items or values of a collection that the expression builds.
};

double LongestReplacement(SizeRange text, SizeRange sought, SizeRange replacement) {
  if (sought.least == 0) return text.most + (text.most + 1) * replacement.most;
  return replacement.most <= sought.least ? text.most : std::ceil(text.most / sought.least) * replacement.most;
}

class Estimator {
 public:
  explicit Estimator(const ShapePtr& subject) : subject_(Type(subject).shape) {}

  Estimate Visit(const Node& node) {
    Estimate estimate = Infer(node);
    estimate.type = Type(node.shape).shape;
    estimate.cost = std::min(estimate.cost, kUnbounded);
    return estimate;
  }

 private:
  // When this is first asked matters, since a path can change: see SchemaPath.
  SizeRange SizeOf(Estimate& estimate) const {
    if (!estimate.size) {
      const std::optional<double> most = estimate.path.MaxSizeIn(*subject_);
      estimate.size = most ? UpTo(*most) : IsScalarType(estimate.type) ? Exactly(1) : SizeRange();
    }
    return *estimate.size;
  }

  Estimate VisitAndSize(const Node& node) {
    Estimate estimate = Visit(node);
    SizeOf(estimate);
    return estimate;
  }

  Estimate Infer(const Node& node) {
    switch (node.op) {
      case Op::kConstant:
        return OfConstant(node.constant);
      case Op::kVariable: {
        const auto local =
            std::find_if(locals_.rbegin(), locals_.rend(), [&](auto& l) { return l.first == node.name; });
        return {.cost = 1, .path = local != locals_.rend() ? local->second : SchemaPath().Then(node.name)};
      }
      case Op::kSelect:
        return OfSelection(node);
      case Op::kHas:
        return {.cost = Visit(node.operands[0]).cost};
      case Op::kIndex:
        return OfIndex(node);
      case Op::kCall:
        return OfCall(node);
      case Op::kCondition:
        return OfCondition(node);
      case Op::kList:
      case Op::kMap:
        return OfCollection(node);
      case Op::kUnwrap:
        return VisitAndSize(node.operands[0]);
      case Op::kMacro:
        return node.macro == Macro::kOptMap || node.macro == Macro::kOptFlatMap ? OfOptionalMap(node) : OfLoop(node);
      default: {
        Estimate sum{.cost = node.op == Op::kFallback ? 1.0 : 0.0};
        for (const Node& operand : node.operands) sum.cost += Visit(operand).cost;
        return sum;
      }
    }
  }

  static Estimate OfConstant(const Value& value) {
    if (value.kind() == Kind::kType) return {.cost = 1, .path = SchemaPath().Then(value.text())};
    if (value.kind() == Kind::kString) return {.size = Exactly(CountCodePoints(value.text()))};
    return {.size = Exactly(value.kind() == Kind::kBytes ? value.text().size() : 1)};
  }

  Estimate OfSelection(const Node& node) {
    const Estimate operand = Visit(node.operands[0]);
    if (node.optional) return {.cost = operand.cost + 1};
    return {.cost = operand.cost + (operand.type->kind == Kind::kMap ? 1 : 0), .path = operand.path.Then(node.name)};
  }

  Estimate OfIndex(const Node& node) {
    const Estimate operand = Visit(node.operands[0]);
    Estimate item{.type = node.shape, .cost = operand.cost + Visit(node.operands[1]).cost + 1};
    if (node.optional || operand.type->kind == Kind::kOptional) return item;
    item.path = operand.path.Then(SchemaPath::kItems);
    item.size = operand.item_size;
    SizeOf(item);
    return item;
  }

  Estimate OfCondition(const Node& node) {
    const double test = Visit(node.operands[0]).cost;
    const Estimate yes = VisitAndSize(node.operands[1]);
    const Estimate no = VisitAndSize(node.operands[2]);
    return {.cost = test + std::max(yes.cost, no.cost),
            .size = CoveringIfKnown(yes.size, no.size),
            .item_size = CoveringIfKnown(yes.item_size, no.item_size)};
  }

  Estimate OfCollection(const Node& node) {
    const size_t stride = node.op == Op::kMap ? 2 : 1;
    Estimate whole{.cost = static_cast<double>(node.op == Op::kMap ? kCostOfMap : kCostOfList),
                   .size = Exactly(node.operands.size() / stride)};
    SizeRange items = {node.operands.empty() ? 0 : kUnbounded, 0};
    for (size_t i = 0; i < node.operands.size(); ++i) {
      Estimate part = Visit(node.operands[i]);
      whole.cost += part.cost;
      if (i % stride == stride - 1) items = Covering(items, SizeOf(part));
    }
    whole.item_size = items;
    return whole;
  }

  // Kubernetes writes it out as a condition, which names the optional twice.
  Estimate OfOptionalMap(const Node& node) {
    const double optional = Visit(node.operands[0]).cost;
    locals_.emplace_back(node.bound[0], SchemaPath());
    const double body = Visit(node.operands[1]).cost;
    locals_.pop_back();
    return {.cost = 2 * (optional + 1) + kCostOfList + body + (node.macro == Macro::kOptMap ? 1 : 0)};
  }

  Estimate OfLoop(const Node& node) {
    Estimate range = Visit(node.operands[0]);
    const bool of_list = range.type->kind == Kind::kList;
    const bool paired = node.bound.size() == 2;
    if (paired)
      locals_.emplace_back(node.bound[0], range.path.Then(of_list ? SchemaPath::kIndexes : SchemaPath::kKeys));
    locals_.emplace_back(node.bound.back(),
                         range.path.Then(of_list || paired ? SchemaPath::kItems : SchemaPath::kKeys));
    const double filter = node.operands.size() == 3 ? Visit(node.operands[1]).cost : 0;
    Estimate body = VisitAndSize(node.operands.back());
    Estimate kept{.type = Type(node.shape).shape->items, .path = locals_.back().second};
    locals_.resize(locals_.size() - node.bound.size());

    const SizeRange count = SizeOf(range);
    Estimate loop{.cost =
                      range.cost + 1 + count.most * (filter + body.cost + static_cast<double>(CostOfStep(node.macro)))};
    if (node.macro == Macro::kExistsOne) loop.cost += 1;
    if (node.macro == Macro::kAll || node.macro == Macro::kExists || node.macro == Macro::kExistsOne) return loop;
    const bool to_map = node.macro == Macro::kMapValues || node.macro == Macro::kMapEntries;
    loop.cost += static_cast<double>(to_map ? kCostOfMap : kCostOfList);
    loop.size = count;
    if (!to_map) loop.item_size = UpTo(SizeOf(node.macro == Macro::kFilter ? kept : body).most);
    return loop;
  }

  // The dearest of the overloads that could be meant.
  Estimate OfCall(const Node& node) {
    if (node.overloads.empty()) return {};
    std::vector<Estimate> operands(node.operands.size());
    Estimate call;
    // A receiver is visited last.
    for (size_t i = 0; i < operands.size(); ++i) {
      const size_t index = (i + (node.method ? 1 : 0)) % operands.size();
      operands[index] = VisitAndSize(node.operands[index]);
      call.cost += operands[index].cost;
    }
    double dearest = 0;
    for (const Overload* overload : node.overloads) {
      if (overload->parameters.size() != operands.size()) continue;
      dearest = std::max(dearest, EstimatedCostOfCall(*overload, operands));
      const std::optional<SizeRange> size = SizeOfResult(node, *overload, operands);
      if (size) call.size = Covering(*size, call.size.value_or(*size));
    }
    call.cost += dearest;
    if (node.name == "dyn" && operands.size() == 1) call.item_size = operands[0].item_size;
    if (node.name == "+") call.item_size = CoveringIfKnown(operands[0].item_size, operands[1].item_size);
    return call;
  }

  // Only the schema can bound this, not the items of a literal.
  double MaxSizeOfItem(const Estimate& list) const {
    return list.path.empty() ? kUnbounded
                             : list.path.Detached().Then(SchemaPath::kItems).MaxSizeIn(*subject_).value_or(kUnbounded);
  }

  double LongestJoin(std::span<const Estimate> operands) const {
    const double count = operands[0].size->most;
    const double items = operands[0].type->kind == Kind::kList ? count * MaxSizeOfItem(operands[0]) : 0;
    return items + (operands.size() == 2 ? std::max(count - 1, 0.0) * operands[1].size->most : 0);
  }

  double EstimatedCostOfCall(const Overload& overload, std::span<const Estimate> operands) const {
    constexpr double kAddressBytes = 16;
    constexpr double kFormatPatternCost = 32;
    const double first = operands.empty() ? 0 : operands[0].size->most;
    const double second = operands.size() < 2 ? 0 : operands[1].size->most;
    const Kind kind = operands.empty() ? Kind::kAny : operands[0].type->kind;
    if (overload.name == "==" && kind >= Kind::kQuantity && kind == operands[1].type->kind) {
      if (kind == Kind::kUrl) return second < kUnbounded ? CostOfPass(second) : 1;
      return kind == Kind::kFormat ? 7 : 1;
    }
    switch (overload.pricing) {
      case Pricing::kAffix:
        return CostOfPass(second);
      case Pricing::kTraversal: {
        if (kind != Kind::kList) return CostOfPass(first);
        const Kind item = Type(operands[0].type->items).shape->kind;
        return first *
               (1 + (item == Kind::kString || item == Kind::kBytes ? CostOfPass(MaxSizeOfItem(operands[0])) : 0));
      }
      case Pricing::kJoin:
        return CostOfPass(LongestJoin(operands));
      case Pricing::kFormatValidation:
        return CostOfPass(second) * kFormatPatternCost;
      case Pricing::kContainsIp:
      case Pricing::kContainsCidr:
        return CostOfCall(overload, kAddressBytes, second);
      default:
        return CostOfCall(overload, first, second);
    }
  }

  // Nothing where Kubernetes knows no bound, as for string(1).
  std::optional<SizeRange> SizeOfResult(const Node& call, const Overload& overload,
                                        std::span<const Estimate> operands) const {
    constexpr std::string_view kSizeKept[] = {"dyn", "url", "lowerAscii", "upperAscii", "substring", "trim"};
    if (operands.empty()) return std::nullopt;
    const std::string_view name = overload.name;
    const SizeRange first = *operands[0].size;
    if (Contains(kSizeKept, name)) return first;
    if (name == "+" && !IsScalarType(overload.signature.back())) {
      return SizeRange{first.least + operands[1].size->least, UpTo(first.most + operands[1].size->most).most};
    }
    if (name == "split" && operands.size() == 3 && call.operands[2].op == Op::kConstant &&
        call.operands[2].constant.kind() == Kind::kInt) {
      return UpTo(static_cast<double>(static_cast<uint64_t>(call.operands[2].constant.count())));
    }
    if (name == "split" || name == "find" || name == "findAll") return UpTo(first.most);
    if (name == "replace") return UpTo(LongestReplacement(first, *operands[1].size, *operands[2].size));
    if (name == "join") return UpTo(LongestJoin(operands));
    if (name == "strings.quote") return UpTo(2 * first.most + 2);
    if (overload.pricing != Pricing::kOnePass || (name != "string" && name != "bytes")) return std::nullopt;
    return UpTo(name == "bytes" ? 4 * first.most : first.most);
  }

  const ShapePtr subject_;
  std::vector<std::pair<std::string_view, SchemaPath>> locals_;
};

ShapePtr ShapeOfFirstVariable(const Node& node) {
  if (node.op == Op::kVariable) return node.shape;
  for (const Node& operand : node.operands) {
    if (ShapePtr shape = ShapeOfFirstVariable(operand)) return shape;
  }
  return nullptr;
}

}  // namespace

double EstimateCost(const Node& root, const ShapePtr& subject) { return Estimator(subject).Visit(root).cost; }

double EstimateCost(const Node& root) { return EstimateCost(root, ShapeOfFirstVariable(root)); }

}  // namespace skiff::cel
