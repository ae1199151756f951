#pragma once

#include <cstddef>
#include <span>

#include "cel/syntax.h"

// Kubernetes' prices, which its estimate and its count at run time mostly share.
namespace skiff::cel {

inline constexpr size_t kCostOfList = 10;
inline constexpr size_t kCostOfMap = 30;

// Of reading so many characters.
double CostOfPass(double size);
// What a macro's loop costs for each item, beside its own expressions.
size_t CostOfStep(Macro macro);
// From the sizes of the first two operands. Not for kTraversal, kJoin or kFormatValidation, which need more.
double CostOfCall(const Overload& overload, double first, double second);
// Of a call that was made. `work` is charged for measuring the operands.
size_t ActualCostOfCall(const Node& call, const Overload& overload, std::span<const Value> operands,
                        const Value& result, Meter& work);

}  // namespace skiff::cel
