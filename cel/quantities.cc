#include <re2/re2.h>

#include "base/text.h"
#include "cel/library.h"

namespace skiff::cel {
namespace {

// Exactly, in billionths, with any finer part rounded away from zero. "1.5Ki" is 15 × 1024 × 10^(9 − 1).
Value ParseQuantity(std::string_view text) {
  static const LazyRE2 kQuantity = {R"(([-+]?)(\d*)\.?(\d*)(?:([KMGTPE])i|([numkMGTPE])|[eE]\+?(-?\d{1,3}))?)"};
  std::string sign;
  std::string whole;
  std::string fraction;
  std::string binary;
  std::string decimal;
  std::string exponent;
  if (!RE2::FullMatch(text, *kQuantity, &sign, &whole, &fraction, &binary, &decimal, &exponent) ||
      (whole.empty() && fraction.empty())) {
    return Value::Failure(fmt::format("{:?} is not a quantity such as 250m or 1.5Gi", text));
  }
  Value amount = Value::Counted(Kind::kQuantity, 0);
  const auto scale = [&](int factor, int addend = 0) {
    if (amount.failed()) return;
    const bool fits = amount.count() < (Wide{1} << 126) / factor;
    amount = Value::Counted(Kind::kQuantity, fits ? amount.count() * factor + addend : Wide{1} << 126);
  };
  for (const char digit : whole + fraction) scale(10, digit - '0');
  for (size_t i = 0; !binary.empty() && i <= std::string_view("KMGTPE").find(binary); ++i) scale(1024);
  int64_t tens = 9 - std::ssize(fraction) + ParseInteger(exponent).value_or(0);
  if (!decimal.empty()) tens += 3 * static_cast<int64_t>(std::string_view("num kMGTPE").find(decimal)) - 9;
  for (; tens > 0; --tens) scale(10);
  if (amount.failed()) return amount;
  Wide count = amount.count();
  for (; tens < 0; ++tens) count = (count + 9) / 10;
  return Value::Counted(Kind::kQuantity, sign == "-" ? -count : count);
}

Wide BillionthsOf(const Value& amount) { return amount.count() * (amount.kind() == Kind::kInt ? kBillion : 1); }

Value SignOf(Wide count) { return Value::Int((count > 0) - (count < 0)); }

Value QuantityAsInteger(const Arguments& a) {
  if (a[0].count() % kBillion != 0) return Value::Failure("cannot convert value to integer");
  return Value::Counted(Kind::kInt, a[0].count() / kBillion);
}

}  // namespace

Library QuantityLibrary() {
  using enum Kind;
  using enum Form;
  using A = const Arguments&;
  Library library = {
      {kFunction, "quantity", {kString}, kQuantity, [](A a) { return ParseQuantity(a.Scan(0)); }},
      {kFunction, "isQuantity", {kString}, kBool, [](A a) { return Value::Bool(!ParseQuantity(a.Scan(0)).failed()); }},
      {kFunction, "sign", {kQuantity}, kInt, [](A a) { return SignOf(a[0].count()); }},
      {kMethod, "sign", {kQuantity}, kInt, [](A a) { return SignOf(a[0].count()); }},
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
    library.push_back({kMethod, "add", {kQuantity, other}, kQuantity, [](A a) {
                         return Value::Counted(kQuantity, a[0].count() + BillionthsOf(a[1]));
                       }});
    library.push_back({kMethod, "sub", {kQuantity, other}, kQuantity, [](A a) {
                         return Value::Counted(kQuantity, a[0].count() - BillionthsOf(a[1]));
                       }});
  }
  return library;
}

}  // namespace skiff::cel
