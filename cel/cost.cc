#include "cel/cost.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/text.h"
#include "cel/addresses.h"

namespace skiff::cel {
namespace {

constexpr std::pair<Pricing, std::string_view> kPricedByName[] = {
    {Pricing::kOnePass,
     "format strings.quote lowerAscii upperAscii substring trim url cidr isCIDR isIP quantity isQuantity semver "
     "isSemver"},
    {Pricing::kTwoPasses, "replace split ip.isCanonical"},
    {Pricing::kAffix, "startsWith endsWith"},
    {Pricing::kComparison, "== !="},
    {Pricing::kSearch, "contains"},
    {Pricing::kTraversal, "isSorted sum min max indexOf lastIndexOf"},
    {Pricing::kJoin, "join"},
    {Pricing::kSets, "sets.contains sets.intersects"},
    {Pricing::kSetsBothWays, "sets.equivalent"},
    {Pricing::kFormatValidation, "validate"},
    {Pricing::kContainsIp, "containsIP"},
    {Pricing::kContainsCidr, "containsCIDR"},
    {Pricing::kSelector, "fieldSelector labelSelector"},
    {Pricing::kAccessCheck, "check"},
};

double CostOfRegex(double text, double pattern) { return CostOfPass(text + 1) * std::ceil(pattern / 4); }

double ActualSize(const Value& value, Meter& work) {
  switch (value.kind()) {
    case Kind::kString:
      work.ChargeScan(value.text().size() / 16);
      return static_cast<double>(CountCodePoints(value.text()));
    case Kind::kBytes:
      return static_cast<double>(value.text().size());
    case Kind::kList:
    case Kind::kMap:
      return static_cast<double>(value.size());
    case Kind::kOptional:
      return value.size() == 1 ? ActualSize(value.At(0), work) : 1;
    case Kind::kCidr:
      return std::ceil(Address::ParseCidr(value.text())->prefix / 8.0);
    default:
      return 1;
  }
}

size_t CostOfTraversal(const Value& value, Meter& work) {
  if (value.kind() == Kind::kString || value.kind() == Kind::kBytes) return value.text().size() / 10;
  if (value.kind() != Kind::kList && value.kind() != Kind::kMap) return 1;
  size_t cost = 0;
  for (size_t i = 0; i < value.size() && work.ChargeScan(1); ++i) {
    cost +=
        CostOfTraversal(value.At(i), work) + (value.kind() == Kind::kMap ? CostOfTraversal(value.KeyAt(i), work) : 0);
  }
  return cost;
}

// How long Kubernetes takes a regular expression for the format to be.
double PatternSizeOf(const Value& format) {
  constexpr std::pair<std::string_view, double> kSizes[] = {{"Subdomain", 60}, {"qualified", 60}, {"labelValue", 40},
                                                            {"uri", 1103},     {"uuid", 70},      {"byte", 84},
                                                            {"date", 71}};
  for (const auto& [word, size] : kSizes) {
    if (format.text().find(word) != std::string_view::npos) return size;
  }
  return 30;
}

}  // namespace

Pricing PricingOf(const Overload& overload) {
  const std::string_view name = overload.name;
  const Kind first = overload.parameters.empty() ? Kind::kAny : overload.parameters[0];
  const bool textual = first == Kind::kString || first == Kind::kBytes;
  if (overload.takes_pattern) return overload.form == Form::kMethod ? Pricing::kRegex : Pricing::kUnit;
  if (name == "in" && overload.parameters[1] == Kind::kList) return Pricing::kMembership;
  if (textual && name == "+") return Pricing::kConcatenation;
  if (textual && (name[0] == '<' || name[0] == '>')) return Pricing::kComparison;
  if (textual && first != overload.result && (name == "string" || name == "bytes" || name == "ip")) {
    return Pricing::kOnePass;
  }
  for (const auto& [pricing, names] : kPricedByName) {
    if (Contains(Split(names, ' '), name)) return pricing;
  }
  return Pricing::kUnit;
}

// Multiplied as in Kubernetes: dividing by ten would round some sizes the other way.
double CostOfPass(double size) { return std::ceil(size * 0.1); }

size_t CostOfStep(Macro macro) {
  switch (macro) {
    case Macro::kAll:
    case Macro::kMapValues:
      return 3;
    case Macro::kExists:
      return 4;
    case Macro::kFilter:
      return kCostOfList + 3;
    case Macro::kMapToList:
      return kCostOfList + 2;
    default:
      return 2;
  }
}

double CostOfCall(const Overload& overload, double first, double second) {
  const auto parsing = [&] { return overload.parameters[1] == Kind::kString ? CostOfPass(second) : 0; };
  switch (overload.pricing) {
    case Pricing::kOnePass:
    case Pricing::kAffix:
      return CostOfPass(first);
    case Pricing::kTwoPasses:
      return CostOfPass(2 * first);
    case Pricing::kConcatenation:
      return CostOfPass(first + second);
    case Pricing::kComparison:
      return CostOfPass(std::min(first, second));
    case Pricing::kSearch:
      return CostOfPass(first) * CostOfPass(second);
    case Pricing::kRegex:
      return CostOfRegex(first, second);
    case Pricing::kMembership:
      return second;
    case Pricing::kSets:
      return 1 + first * second;
    case Pricing::kSetsBothWays:
      return 1 + 2 * first * second;
    case Pricing::kContainsIp:
      return CostOfPass(2 * first) + parsing();
    case Pricing::kContainsCidr:
      return CostOfPass(2 * first) + CostOfPass(first) + 1 + parsing();
    case Pricing::kSelector:
      return kCostOfList + CostOfPass(second) + 50 * std::ceil(second / 2);
    case Pricing::kAccessCheck:
      return 350'000;  // So an expression may make two.
    default:
      return 1;
  }
}

size_t ActualCostOfCall(const Node& call, const Overload& overload, std::span<const Value> operands,
                        const Value& result, Meter& work) {
  const auto size = [&](size_t index) { return index < operands.size() ? ActualSize(operands[index], work) : 0; };
  switch (overload.pricing) {
    case Pricing::kUnit:
      return 1;
    case Pricing::kTraversal:
      return CostOfTraversal(operands[0], work);
    case Pricing::kJoin:
      return static_cast<size_t>(CostOfPass(2 * ActualSize(result, work)));
    case Pricing::kFormatValidation:
      return static_cast<size_t>(CostOfRegex(size(1), PatternSizeOf(operands[0])));
    case Pricing::kMembership:
      if (call.operands[1].folded && call.operands[1].shape->kind == Kind::kList) return 0;  // It is made a set.
      [[fallthrough]];
    case Pricing::kConcatenation:
    case Pricing::kComparison:
      // Kubernetes prices an operator by the overload that its checker chose, if that could choose.
      if (call.overloads.size() > 1) return 1;
      [[fallthrough]];
    default:
      return static_cast<size_t>(CostOfCall(overload, size(0), size(1)));
  }
}

}  // namespace skiff::cel
