#include <algorithm>

#include "base/text.h"
#include "cel/library.h"

namespace skiff::cel {
namespace {

constexpr int kMaxDecimals = 100;

// As %s shows it. Within a list or a map, strings are quoted.
std::optional<std::string> Spelled(const Value& value, bool nested, Meter& meter) {
  const Kind kind = value.kind();
  if (kind == Kind::kNull) return "null";
  if (kind == Kind::kString && nested) return fmt::format("{:?}", value.text());
  if (kind != Kind::kList && kind != Kind::kMap) return Display(value);
  std::vector<std::string> parts;
  for (size_t i = 0; i < value.size(); ++i) {
    const std::optional<std::string> key = Spelled(value.KeyAt(i), true, meter);
    const std::optional<std::string> item = Spelled(value.At(i), true, meter);
    if (!key || !item || !meter.ChargeScan(10 + key->size() + item->size())) return std::nullopt;
    parts.push_back(kind == Kind::kMap ? *key + ":" + *item : *item);
  }
  if (kind == Kind::kList) return fmt::format("[{}]", fmt::join(parts, ", "));
  std::ranges::sort(parts);
  return fmt::format("{{{}}}", fmt::join(parts, ", "));
}

std::optional<std::string> ByClause(char verb, int precision, const Value& value, Meter& meter) {
  const Kind kind = value.kind();
  const bool whole = kind == Kind::kInt || kind == Kind::kUint;
  if (verb == 's') return Spelled(value, false, meter);
  if ((verb == 'f' || verb == 'e') && (whole || kind == Kind::kDouble)) {
    const double real = whole ? static_cast<double>(value.count()) : value.real();
    return verb == 'f' ? fmt::format("{:.{}f}", real, precision) : fmt::format("{:.{}e}", real, precision);
  }
  const bool hex = verb == 'x' || verb == 'X';
  if ((whole && (hex || verb == 'd' || verb == 'o' || verb == 'b')) || (kind == Kind::kBool && verb == 'b')) {
    return fmt::format(fmt::runtime(std::string("{:") + verb + '}'), value.count());
  }
  if (!hex || (kind != Kind::kString && kind != Kind::kBytes)) return std::nullopt;
  std::string digits;
  for (const unsigned char byte : value.text())
    digits += fmt::format(fmt::runtime(verb == 'x' ? "{:02x}" : "{:02X}"), byte);
  return digits;
}

}  // namespace

Value Interpolate(const Arguments& a) {
  std::string_view rest = a.Scan(0);
  std::string text;
  size_t used = 0;
  for (size_t percent = rest.find('%'); percent != std::string_view::npos; percent = rest.find('%')) {
    text += rest.substr(0, percent);
    const size_t end = rest.find_first_not_of(".0123456789", percent + 1);
    if (end == std::string_view::npos) return Value::Failure("the format ends within a clause");
    const std::string_view modifier = rest.substr(percent + 1, end - percent - 1);
    const char verb = rest[end];
    rest.remove_prefix(end + 1);
    if (verb == '%') {
      text += '%';
      continue;
    }
    const int precision = modifier.empty()     ? 6
                          : modifier[0] == '.' ? ParseInteger<int>(modifier.substr(1)).value_or(-1)
                                               : -1;
    if (precision < 0 || precision > kMaxDecimals) return Value::Failure("the format has an invalid precision");
    if (used == a[1].size()) return Value::Failure(fmt::format("index {} out of range", used));
    const Value value = a[1].At(used++);
    const std::optional<std::string> part = ByClause(verb, precision, value, a.meter);
    if (!part) return Value::Failure(fmt::format("%{} cannot format a value of type {}", verb, KindName(value.kind())));
    if (!a.meter.ChargeScan(part->size())) return OverBudget();
    text += *part;
  }
  return Value::String(text.append(rest));
}

}  // namespace skiff::cel
