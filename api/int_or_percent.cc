#include "api/int_or_percent.h"

#include <algorithm>

#include "base/text.h"

namespace skiff::api {

int64_t ScaledValue(const meta::v1::IntOrString& amount, int64_t total, Rounding rounding) {
  if (amount.type() == 0) return amount.int_val();
  const int64_t percent = ParseInteger<int32_t>(Cut(amount.str_val(), '%').first).value_or(0);
  return std::min<int64_t>((total * percent + (rounding == Rounding::kUp ? 99 : 0)) / 100, INT32_MAX);
}

}  // namespace skiff::api
