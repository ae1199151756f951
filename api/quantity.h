#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/result.h"

// Amounts such as "250m" and "1.5Gi".
namespace skiff::api {

// Kubernetes' canonical spelling: "0.5" is "500m". kBadRequest if the text is no quantity.
Result<std::string> CanonicalQuantity(std::string_view text);

// In thousandths, or in units; rounded up, and capped at what fits. Empty text is 0.
Result<int64_t> MilliValue(std::string_view text);
Result<int64_t> WholeValue(std::string_view text);

// Exact, whatever the spelling and size. Text that is no quantity counts as 0.
std::strong_ordering CompareQuantities(std::string_view a, std::string_view b);
// Canonical text, rounded up to a whole number of thousandths, as amounts of a resource are. Other text is kept.
std::string RoundedToMilli(std::string_view text);

// Canonical text, with decimal or with binary suffixes.
std::string MilliQuantity(int64_t thousandths);
std::string BinaryQuantity(int64_t units);

}  // namespace skiff::api
