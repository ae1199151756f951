#include <re2/re2.h>

#include <algorithm>
#include <limits>

#include "base/re2_view.h"
#include "base/text.h"
#include "cel/library.h"

namespace skiff::cel {
namespace {

struct WrittenQuantity {
  static std::optional<WrittenQuantity> Read(std::string_view text);

  // Kubernetes keeps it as an integer only if it is short and no digit stands for less than a unit.
  bool IsPlainInteger() const {
    const int64_t digits = std::max<int64_t>(1, std::ssize(whole)) + std::ssize(fraction);
    return kibis > 0 ? fraction.empty() && digits + 3 * kibis <= 14 : digits <= 18 && tens >= std::ssize(fraction);
  }

  std::string sign;
  std::string whole;  // Without leading zeros.
  std::string fraction;
  int64_t kibis = 0;  // The suffix, as a power of 1024,
  int64_t tens = 0;   // or of ten.
};

std::optional<WrittenQuantity> WrittenQuantity::Read(std::string_view text) {
  static const LazyRE2 kQuantity = {
      R"(([-+]?)0*(\d*)(?:\.(\d*))?(?:([KMGTPE])i|([numkMGTPE])|[eE](?:\+(\d{1,18})|(-?\d{1,18})))?)"};
  constexpr int64_t kMaxTens = 1000;
  WrittenQuantity written;
  std::string binary;
  std::string decimal;
  std::string positive;
  std::string exponent;
  if (text.empty() || !RE2::FullMatch(Re2View(text), *kQuantity, &written.sign, &written.whole, &written.fraction,
                                      &binary, &decimal, &positive, &exponent)) {
    return std::nullopt;
  }
  if (!binary.empty()) written.kibis = static_cast<int64_t>(std::string_view(" KMGTPE").find(binary));
  written.tens = std::clamp(ParseInteger(positive + exponent).value_or(0), -kMaxTens, kMaxTens);
  if (!decimal.empty()) written.tens = 3 * static_cast<int64_t>(std::string_view("num kMGTPE").find(decimal)) - 9;
  return written;
}

// Exactly, in billionths, with any finer part rounded away from zero. "1.5Ki" is 15 × 1024 × 10^(9 − 1).
Value ParseQuantity(std::string_view text) {
  const std::optional<WrittenQuantity> written = WrittenQuantity::Read(text);
  if (!written) return Value::Failure(fmt::format("{:?} is not a quantity such as 250m or 1.5Gi", text));
  Value amount = Value::Counted(Kind::kQuantity, 0);
  const auto scale = [&](int factor, int addend = 0) {
    if (amount.failed()) return;
    const bool fits = amount.count() < (Wide{1} << 126) / factor;
    amount = Value::Counted(Kind::kQuantity, fits ? amount.count() * factor + addend : Wide{1} << 126);
  };
  for (const char digit : written->whole + written->fraction) scale(10, digit - '0');
  for (int64_t i = 0; i < written->kibis; ++i) scale(1024);
  int64_t tens = 9 - std::ssize(written->fraction) + written->tens;
  for (; tens > 0; --tens) scale(10);
  if (amount.failed()) return amount;
  Wide count = amount.count();
  for (; tens < 0; ++tens) count = (count + 9) / 10;
  if (written->kibis > 0) count = std::min(count, Wide{std::numeric_limits<int64_t>::max()} * kBillion);
  return Value::Counted(Kind::kQuantity, written->sign == "-" ? -count : count)
      .WithNotation(written->IsPlainInteger() ? 0 : 1);
}

Wide BillionthsOf(const Value& amount) { return amount.count() * (amount.kind() == Kind::kInt ? kBillion : 1); }

template <int kSign>
Value SumOfQuantities(const Arguments& a) {
  const int32_t notation =
      a[1].count() == 0 ? a[0].notation() : a[1].notation() | (a[0].count() == 0 ? 0 : a[0].notation());
  return Value::Counted(Kind::kQuantity, a[0].count() + kSign * BillionthsOf(a[1])).WithNotation(notation);
}

Value SignOf(Wide count) { return Value::Int((count > 0) - (count < 0)); }

Value QuantityAsInteger(const Arguments& a) {
  if (a[0].notation() != 0) return Value::Failure("cannot convert value to integer");
  return Value::Counted(Kind::kInt, a[0].count() / kBillion);
}

}  // namespace

Library QuantityLibrary() {
  using enum Kind;
  using enum Form;
  using A = const Arguments&;
  Library library = {
      {kFunction, "quantity", {kString}, kQuantity, [](A a) { return ParseQuantity(a.Scan(0)); }},
      {kFunction,
       "isQuantity",
       {kString},
       kBool,
       [](A a) { return Value::Bool(WrittenQuantity::Read(a.Scan(0)).has_value()); }},
      {kFunction, "sign", {kQuantity}, kInt, [](A a) { return SignOf(a[0].count()); }},
      StoredOnly({kMethod, "sign", {kQuantity}, kInt, [](A a) { return SignOf(a[0].count()); }}),
      {kMethod, "asInteger", {kQuantity}, kInt, QuantityAsInteger},
      {kMethod, "isInteger", {kQuantity}, kBool, [](A a) { return Value::Bool(!QuantityAsInteger(a).failed()); }},
      {kMethod,
       "asApproximateFloat",
       {kQuantity},
       kDouble,
       [](A a) { return Value::Double(static_cast<double>(a[0].count()) / kBillion); }},
      {kMethod, "compareTo", {kQuantity, kQuantity}, kInt, [](A a) { return SignOf(a[0].count() - a[1].count()); }},
      {kMethod,
       "isLessThan",
       {kQuantity, kQuantity},
       kBool,
       [](A a) { return Value::Bool(a[0].count() < a[1].count()); }},
      {kMethod,
       "isGreaterThan",
       {kQuantity, kQuantity},
       kBool,
       [](A a) { return Value::Bool(a[0].count() > a[1].count()); }},
  };
  for (const Kind other : {kQuantity, kInt}) {
    library.push_back({kMethod, "add", {kQuantity, other}, kQuantity, SumOfQuantities<1>});
    library.push_back({kMethod, "sub", {kQuantity, other}, kQuantity, SumOfQuantities<-1>});
  }
  return library;
}

}  // namespace skiff::cel
