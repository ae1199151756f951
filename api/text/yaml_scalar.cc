#include <charconv>
#include <cmath>
#include <limits>
#include <optional>

#include "api/text/yaml_reader.h"
#include "base/text.h"

namespace skiff::api {
namespace {

std::optional<Json> YamlWord(std::string_view text) {
  using Words = std::initializer_list<std::string_view>;
  if (text.size() > 5) return std::nullopt;
  if (Contains(Words{"", "~", "null", "Null", "NULL"}, text)) return Json();
  if (Contains(Words{"y", "Y", "yes", "Yes", "YES", "true", "True", "TRUE", "on", "On", "ON"}, text)) return Json(true);
  if (Contains(Words{"n", "N", "no", "No", "NO", "false", "False", "FALSE", "off", "Off", "OFF"}, text)) {
    return Json(false);
  }
  if (Contains(Words{".nan", ".NaN", ".NAN"}, text)) return Json(std::nan(""));
  if (text.starts_with('+') || text.starts_with('-')) text.remove_prefix(1);
  if (Contains(Words{".inf", ".Inf", ".INF"}, text)) return Json(std::numeric_limits<double>::infinity());
  return std::nullopt;
}

std::optional<uint64_t> YamlMagnitude(std::string_view digits) {
  int base = 10;
  if (digits.size() > 1 && digits[0] == '0') {
    const size_t letter = std::string_view("xXoObB").find(digits[1]);
    base = letter < 2 ? 16 : letter == 4 || letter == 5 ? 2 : 8;
    digits.remove_prefix(letter == std::string_view::npos ? 1 : 2);
  }
  uint64_t magnitude = 0;
  const auto [end, failure] = std::from_chars(digits.begin(), digits.end(), magnitude, base);
  return failure == std::errc() && end == digits.end() ? std::optional(magnitude) : std::nullopt;
}

std::optional<Json> YamlNumber(std::string_view text) {
  if (text.find_first_of("+-.0123456789") != 0) return std::nullopt;
  std::string digits(text);
  std::erase(digits, '_');
  const bool negative = digits[0] == '-';
  if (negative || digits[0] == '+') digits.erase(0, 1);

  const std::optional<uint64_t> magnitude = YamlMagnitude(digits);
  if (magnitude && *magnitude <= uint64_t{INT64_MAX} + negative) {
    return Json(static_cast<int64_t>(negative ? 0 - *magnitude : *magnitude));
  }
  if (magnitude && !negative) return Json(static_cast<double>(*magnitude));
  if (digits.find_first_of(".0123456789") != 0) return std::nullopt;
  double number = 0;
  const auto [end, failure] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  if (failure != std::errc() || end != digits.data() + digits.size()) return std::nullopt;
  if (negative) number = -number;
  // On its way to JSON a whole float loses its point.
  if (number == std::trunc(number) && std::abs(number) < 0x1p63) return Json(static_cast<int64_t>(number));
  return Json(number);
}

}  // namespace

Json ResolvePlainScalar(std::string_view text) {
  if (std::optional<Json> word = YamlWord(text)) return std::move(*word);
  if (std::optional<Json> number = YamlNumber(text)) return std::move(*number);
  return boost::json::string_view(text);
}

}  // namespace skiff::api
