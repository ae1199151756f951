#include <charconv>
#include <cmath>
#include <cstdlib>

#include "base/text.h"
#include "cel/library.h"
#include "cel/time.h"

namespace skiff::cel {
namespace {

Value CannotConvert(const Value& value, Kind kind) {
  return Value::Failure(fmt::format("type conversion error from '{}' to '{}'", KindName(value.kind()), KindName(kind)));
}

Value Unchanged(const Arguments& a) { return a[0]; }

template <Kind kTo>
Value WholeFromText(const Value& text) {
  std::string_view digits = text.text();
  if (kTo == Kind::kUint) {
    const std::optional<uint64_t> whole = ParseInteger<uint64_t>(digits);
    return whole ? Value::Counted(kTo, *whole) : CannotConvert(text, kTo);
  }
  if (digits.starts_with('+') && !digits.starts_with("+-")) digits.remove_prefix(1);
  const std::optional<int64_t> whole = ParseInteger(digits);
  return whole ? Value::Int(*whole) : CannotConvert(text, kTo);
}

template <Kind kTo>
Value ToWhole(const Arguments& a) {
  switch (a[0].kind()) {
    case Kind::kDouble: {
      const double real = a[0].real();
      const bool fits = kTo == Kind::kInt ? std::abs(real) < 0x1p63 : real >= 0 && real < 0x1p64;
      return Value::Counted(kTo, fits ? static_cast<Wide>(real) : Wide{1} << 64);
    }
    case Kind::kString:
      a.Scan(0);
      return WholeFromText<kTo>(a[0]);
    case Kind::kTimestamp:
      return Value::Counted(kTo, WholeSeconds(a[0]));
    default:
      return Value::Counted(kTo, a[0].count());
  }
}

Value ToDouble(const Arguments& a) {
  if (a[0].kind() != Kind::kString) return Value::Double(static_cast<double>(a[0].count()));
  const std::optional<double> real = ParseReal(a.Scan(0));
  return real ? Value::Double(*real) : CannotConvert(a[0], Kind::kDouble);
}

Value ToBool(const Arguments& a) {
  constexpr std::string_view kTrue[] = {"1", "t", "T", "true", "TRUE", "True"};
  constexpr std::string_view kFalse[] = {"0", "f", "F", "false", "FALSE", "False"};
  const bool truth = Contains(kTrue, a[0].text());
  return truth || Contains(kFalse, a[0].text()) ? Value::Bool(truth) : CannotConvert(a[0], Kind::kBool);
}

Value ToText(const Arguments& a) {
  if (a[0].kind() == Kind::kBytes && !IsUtf8(a.Scan(0))) return Value::Failure("invalid UTF-8 in bytes");
  std::string text = *Display(a[0]);
  a.meter.ChargeScan(text.size());
  return Value::String(std::move(text));
}

// As Go's %g: the fewest digits that read back the same, with an exponent from a million up.
std::string DisplayReal(double real) {
  if (!std::isfinite(real)) return std::isnan(real) ? "NaN" : real > 0 ? "+Inf" : "-Inf";
  if (std::abs(real) < 1e6) return fmt::format("{}", real);
  char text[32];
  return {text, std::to_chars(text, text + sizeof text, real, std::chars_format::scientific).ptr};
}

bool IsZeroValue(const Value& value) {
  switch (value.kind()) {
    case Kind::kNull:
      return true;
    case Kind::kBool:
    case Kind::kInt:
    case Kind::kUint:
    case Kind::kDuration:
      return value.count() == 0;
    case Kind::kTimestamp:
      return Value::Counted(Kind::kTimestamp, value.count() - 1).failed();  // The start of the year 1.
    case Kind::kDouble:
      return value.real() == 0;
    case Kind::kString:
    case Kind::kBytes:
      return value.text().empty();
    default:
      return (value.kind() == Kind::kList || value.kind() == Kind::kMap) && value.size() == 0;
  }
}

Value ValueOfOptional(const Arguments& a) {
  return a[0].size() == 1 ? a[0].At(0) : Value::Failure("optional.none() dereference");
}

Value PresentValues(const Arguments& a) {
  std::vector<Value> present;
  for (const Value& item : ItemsIn(a[0], a.meter)) {
    if (item.kind() != Kind::kOptional) return NoOverload();
    if (item.size() == 1) present.push_back(item.At(0));
  }
  return Value::List(std::move(present));
}

}  // namespace

std::optional<double> ParseReal(std::string_view text) {
  const std::string lower = Lower(text);
  if (lower == "nan") return NAN;
  const bool hex = Contains(lower, 'x');
  if (lower.empty() || lower[0] <= ' ' || Contains(lower, 'p') != hex || (!hex && Contains(lower, 'a'))) return {};
  char* end = nullptr;
  const double real = std::strtod(lower.c_str(), &end);
  if (end != lower.c_str() + lower.size() || std::isnan(real) || (std::isinf(real) && !Contains(lower, 'i'))) return {};
  return real;
}

std::optional<std::string> Display(const Value& value) {
  switch (value.kind()) {
    case Kind::kBool:
      return value.Is(true) ? "true" : "false";
    case Kind::kInt:
    case Kind::kUint:
      return fmt::format("{}", value.count());
    case Kind::kDouble:
      return DisplayReal(value.real());
    case Kind::kDuration:
    case Kind::kTimestamp:
      return DisplayTime(value);
    case Kind::kString:
    case Kind::kBytes:
    case Kind::kType:
    case Kind::kIp:
    case Kind::kCidr:
      return std::string(value.text());
    default:
      return std::nullopt;
  }
}

Library ConversionLibrary() {
  using enum Kind;
  using enum Form;
  using A = const Arguments&;
  const ShapePtr& t = ParameterA();
  Library library = {
      {kFunction, "dyn", {kAny}, kAny, Unchanged},
      Typed(kFunction, "type", {t}, TypeOfType(t),
            [](A a) { return Value::Textual(kType, std::string(KindName(a[0].kind()))); }),
      {kFunction, "bool", {kBool}, kBool, Unchanged},
      {kFunction, "bool", {kString}, kBool, ToBool},
      {kFunction, "bytes", {kBytes}, kBytes, Unchanged},
      {kFunction, "bytes", {kString}, kBytes, [](A a) { return Value::Textual(kBytes, std::string(a.Scan(0))); }},
      {kFunction, "double", {kDouble}, kDouble, Unchanged},
      {kFunction, "duration", {kDuration}, kDuration, Unchanged},
      {kFunction, "timestamp", {kTimestamp}, kTimestamp, Unchanged},
      {kFunction, "duration", {kInt}, kDuration, [](A a) { return CannotConvert(a[0], kDuration); }},
      Typed(kFunction, "optional.none", {}, OptionalOf(t), [](A) { return Value::Optional(std::nullopt); }),
      Typed(kFunction, "optional.of", {t}, OptionalOf(t), [](A a) { return Value::Optional(a[0]); }),
      Typed(kFunction, "optional.ofNonZeroValue", {t}, OptionalOf(t),
            [](A a) { return Value::Optional(IsZeroValue(a[0]) ? std::nullopt : std::optional(a[0])); }),
      Typed(kFunction, "optional.unwrap", {ListOf(OptionalOf(t))}, ListOf(t), PresentValues),
      Typed(kMethod, "unwrapOpt", {ListOf(OptionalOf(t))}, ListOf(t), PresentValues),
      Typed(kMethod, "hasValue", {OptionalOf(t)}, kBool, [](A a) { return Value::Bool(a[0].size() == 1); }),
      Typed(kMethod, "value", {OptionalOf(t)}, t, ValueOfOptional),
  };
  for (const Kind from : {kInt, kUint, kDouble, kString, kTimestamp, kDuration}) {
    library.push_back({kFunction, "int", {from}, kInt, ToWhole<kInt>});
    if (from != kTimestamp && from != kDuration) library.push_back({kFunction, "uint", {from}, kUint, ToWhole<kUint>});
  }
  for (const Kind from : {kInt, kUint, kString}) library.push_back({kFunction, "double", {from}, kDouble, ToDouble});
  for (const Kind from : {kBool, kInt, kUint, kDouble, kString, kBytes, kDuration, kTimestamp, kIp, kCidr}) {
    library.push_back({kFunction, "string", {from}, kString, ToText});
  }
  return library;
}

}  // namespace skiff::cel
