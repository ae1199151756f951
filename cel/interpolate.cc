#include "cel/interpolate.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/text.h"
#include "cel/library.h"

namespace skiff::cel {
namespace {

constexpr int kDefaultDecimals = 6;
constexpr int kMaxDecimals = 100;

Value Unformattable(char verb, const Value& value) {
  return Value::Failure(ClauseRefusal(verb, KindName(value.kind())));
}

// As an item of a list or a map is shown: much as it would be written.
std::string AsLiteral(const Value& value, std::string_view shown) {
  switch (value.kind()) {
    case Kind::kString:
      return fmt::format("{:?}", shown);
    case Kind::kBytes:
      return fmt::format("b{:?}", shown);
    case Kind::kDouble:
      return std::isfinite(value.real()) ? fmt::format("{:f}", value.real()) : fmt::format("{:?}", shown);
    case Kind::kDuration:
      return fmt::format("duration({:?})", shown);
    case Kind::kTimestamp:
      return fmt::format("timestamp({:?})", shown);
    default:
      return std::string(shown);
  }
}

// As %s shows it.
Value Spelled(const Value& value, Meter& meter) {
  const Kind kind = value.kind();
  if (!ClauseTakes('s', kind)) return Unformattable('s', value);
  if (kind == Kind::kBytes && !IsUtf8(value.text())) return Value::Failure("invalid UTF-8 in bytes");
  if (kind != Kind::kList && kind != Kind::kMap) return Value::String(Display(value).value_or("null"));
  std::vector<std::pair<std::string, std::string>> entries;
  for (size_t i = 0; i < value.size(); ++i) {
    const Value key = value.KeyAt(i);
    const bool plain_key = IsKeyKind(key.kind()) && key.kind() != Kind::kDouble;
    if (!plain_key) return Unformattable('s', key);
    const Value item = value.At(i);
    Value shown = Spelled(item, meter);
    if (shown.failed()) return shown;
    const auto& entry = entries.emplace_back(AsLiteral(key, *Display(key)), AsLiteral(item, shown.text()));
    if (!meter.ChargeScan(10 + entry.first.size() + entry.second.size())) return OverBudget();
  }
  if (kind == Kind::kMap) std::ranges::sort(entries);
  std::vector<std::string> parts;
  for (const auto& [key, item] : entries) parts.push_back(kind == Kind::kMap ? key + ":" + item : item);
  return Value::String(fmt::format(fmt::runtime(kind == Kind::kMap ? "{{{}}}" : "[{}]"), fmt::join(parts, ", ")));
}

// Numbers are set as for an American reader: "1,234.50" and "1.234500×10⁰³".
std::string WithThousands(double magnitude, int precision) {
  std::string text = fmt::format("{:.{}f}", magnitude, precision);
  for (size_t end = std::min(text.find('.'), text.size()); end > 3; end -= 3) text.insert(end - 3, ",");
  return text;
}

std::string WithPowerOfTen(double magnitude) {
  constexpr std::string_view kRaised[] = {"⁰", "¹", "²", "³", "⁴", "⁵", "⁶", "⁷", "⁸", "⁹"};
  const std::string plain = fmt::format("{:e}", magnitude);
  const auto [mantissa, exponent] = Cut(plain, 'e');
  std::string text = fmt::format("{}×10{}", mantissa, exponent[0] == '-' ? "⁻" : "");
  for (const char digit : exponent.substr(1)) text += kRaised[digit - '0'];
  return text;
}

Value FormatReal(const FormatString::Clause& clause, const Value& value) {
  double real = value.kind() == Kind::kDouble ? value.real() : NAN;
  if (value.kind() == Kind::kString && value.text() != "NaN") {
    if (value.text() != "Infinity" && value.text() != "-Infinity") return Unformattable(clause.verb, value);
    real = value.text().starts_with('-') ? -INFINITY : INFINITY;
  }
  std::string text = real < 0 ? "-" : "";
  if (!std::isfinite(real)) {
    text += std::isnan(real) ? "NaN" : "∞";
  } else {
    text += clause.verb == 'f' ? WithThousands(std::abs(real), clause.precision) : WithPowerOfTen(std::abs(real));
  }
  // Kubernetes takes the precision of %e for a width.
  const size_t width = clause.verb == 'e' ? clause.precision : 0;
  return Value::String(text.insert(0, width - std::min(width, CountCodePoints(text)), ' '));
}

Value ByClause(const FormatString::Clause& clause, const Value& value, Meter& meter) {
  if (!ClauseTakes(clause.verb, value.kind())) return Unformattable(clause.verb, value);
  if (clause.verb == 's') return Spelled(value, meter);
  if (clause.verb == 'f' || clause.verb == 'e') return FormatReal(clause, value);
  if (value.kind() != Kind::kString && value.kind() != Kind::kBytes) {
    return Value::String(fmt::format(fmt::runtime(std::string("{:") + clause.verb + '}'), value.count()));
  }
  std::string digits = EncodeHex(value.text());
  for (char& digit : digits) digit = clause.verb == 'X' && digit >= 'a' ? static_cast<char>(digit - 'a' + 'A') : digit;
  return Value::String(std::move(digits));
}

}  // namespace

Result<FormatString> FormatString::Parse(std::string_view text) {
  FormatString format;
  for (size_t percent = text.find('%'); percent != std::string_view::npos; percent = text.find('%')) {
    format.rest += text.substr(0, percent);
    text.remove_prefix(percent + 1);
    if (text.starts_with('%')) {
      format.rest += '%';
      text.remove_prefix(1);
      continue;
    }
    const size_t verb = text.starts_with('.') ? text.find_first_not_of("0123456789", 1) : 0;
    if (verb >= text.size()) return Fail(Reason::kInvalid, "unexpected end of string");
    const int precision = verb == 0 ? kDefaultDecimals : ParseInteger<int>(text.substr(1, verb - 1)).value_or(-1);
    if (precision < 0 || precision > kMaxDecimals) {
      return Fail(Reason::kInvalid, "could not parse formatting clause: the precision must be 0 to {}", kMaxDecimals);
    }
    if (!Contains(std::string_view("sdfebxXo"), text[verb])) {
      return Fail(Reason::kInvalid, "could not parse formatting clause: unrecognized formatting clause {:?}",
                  text.substr(verb, 1));
    }
    format.clauses.push_back({std::exchange(format.rest, ""), text[verb], precision});
    text.remove_prefix(verb + 1);
  }
  format.rest += text;
  return format;
}

bool ClauseTakes(char verb, Kind kind) {
  const bool whole = kind == Kind::kInt || kind == Kind::kUint;
  switch (verb) {
    case 's':
      return kind <= Kind::kType;
    case 'f':
    case 'e':
      return kind == Kind::kDouble || kind == Kind::kString;
    case 'b':
      return whole || kind == Kind::kBool;
    case 'x':
    case 'X':
      return whole || kind == Kind::kString || kind == Kind::kBytes;
    default:
      return whole;
  }
}

std::string ClauseRefusal(char verb, std::string_view type) {
  return fmt::format("error during formatting: %{} cannot format a value of type {}", verb, type);
}

Value Interpolate(const Arguments& a) {
  const Result<FormatString> format = FormatString::Parse(a.Scan(0));
  if (!format.ok()) return Value::Failure(format.error().message);
  if (a[1].size() < format->clauses.size()) return Value::Failure(fmt::format("index {} out of range", a[1].size()));
  std::string text;
  for (size_t i = 0; i < format->clauses.size(); ++i) {
    Value part = ByClause(format->clauses[i], a[1].At(i), a.meter);
    if (part.failed()) return part;
    if (!a.meter.ChargeScan(part.text().size())) return OverBudget();
    text.append(format->clauses[i].before).append(part.text());
  }
  return Value::String(text + format->rest);
}

}  // namespace skiff::cel
