#pragma once

#include <boost/json/value.hpp>
#include <compare>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "cel/shape.h"

namespace skiff::cel {

// Wide enough for nanoseconds since the year 1, and for any quantity in billionths.
__extension__ using Wide = __int128;
inline constexpr int64_t kBillion = 1'000'000'000;

// An immutable value, cheap to copy. A failure is a value too, because && and || can absorb one.
class Value {
 public:
  Value() = default;  // null

  static Value Bool(bool value) { return {Kind::kBool, Wide{value}}; }
  static Value Int(int64_t value) { return {Kind::kInt, Wide{value}}; }
  static Value Double(double value) { return {Kind::kDouble, value}; }
  // An int or uint; a duration, timestamp or quantity in billionths. A failure if it is out of that kind's range.
  static Value Counted(Kind kind, Wide count);
  static Value String(std::string text) { return Textual(Kind::kString, std::move(text)); }
  static Value Failure(std::string message) { return Textual(Kind::kError, std::move(message)); }
  // A value of any kind that is kept as its text, such as a URL or a type.
  static Value Textual(Kind kind, std::string text);
  static Value List(std::vector<Value> items) { return Holding(Kind::kList, std::move(items)); }
  // One that is compared and added to as its shape says. The shape, which may be null, must outlive it.
  static Value ListShaped(std::vector<Value> items, const Shape* shape) {
    return Holding(Kind::kList, std::move(items), shape);
  }
  // Keys and values in turn.
  static Value Map(std::vector<Value> entries) { return Holding(Kind::kMap, std::move(entries)); }
  static Value Optional(std::optional<Value> value);
  // A view: the JSON and the shape, which may be null, must outlive it and whatever is computed from it.
  static Value FromJson(const boost::json::value& json, const Shape* shape = nullptr);

  Kind kind() const { return kind_; }
  bool failed() const { return kind_ == Kind::kError; }
  bool Is(bool truth) const { return kind_ == Kind::kBool && (count() != 0) == truth; }

  // Each of these is for the kinds that have it.
  Wide count() const { return std::get<Wide>(data_); }
  double real() const { return std::get<double>(data_); }
  std::string_view text() const { return std::get<Text>(data_).view; }
  // How it was written, which no comparison heeds: a timestamp's seconds east of UTC, or 1 for a quantity that
  // Kubernetes does not keep as an integer.
  int32_t notation() const { return notation_; }
  Value WithNotation(int32_t notation) const;
  // Of a list, a map or an optional.
  size_t size() const;
  Value At(size_t index) const;
  Value KeyAt(size_t index) const;
  std::optional<Value> Find(const Value& key) const;
  std::optional<Value> FindField(std::string_view name) const { return Find({Kind::kString, Text{name, nullptr}}); }
  // Null unless this is a list or a JSON object that was given a shape.
  const Shape* shape() const;
  // About how many steps a search of this map takes.
  size_t search_steps() const { return std::holds_alternative<View>(data_) ? 1 : size(); }

 private:
  struct Text {
    std::string_view view;
    std::shared_ptr<const std::string> owner;
  };
  struct View {
    const boost::json::value* json;
    const Shape* shape;
  };
  struct Items;
  using Data = std::variant<Wide, double, Text, View, std::shared_ptr<const Items>>;

  Value(Kind kind, Data data) : kind_(kind), data_(std::move(data)) {}
  static Value Holding(Kind kind, std::vector<Value> values, const Shape* shape = nullptr);
  const std::vector<Value>& held() const;

  Kind kind_ = Kind::kNull;
  int32_t notation_ = 0;
  Data data_;
};

// Counts what an evaluation costs, in Kubernetes' units.
class Meter {
 public:
  explicit Meter(int64_t limit) : tenths_left_(limit * 10) {}

  // These return false once the limit is passed.
  bool Charge(size_t units) { return ChargeScan(units * 10); }
  // Passing over a byte or an item costs a tenth of a unit.
  bool ChargeScan(size_t length) { return (tenths_left_ -= length) >= 0; }

  bool exhausted() const { return tenths_left_ < 0; }
  int64_t left() const { return exhausted() ? 0 : static_cast<int64_t>(tenths_left_ / 10); }

 private:
  Wide tenths_left_;
};

// Numbers are equal across kinds; other values of different kinds are unequal. Meaningless once the meter runs out.
bool Equal(const Value& a, const Value& b, Meter& meter);
// Nothing if values of these kinds have no order.
std::optional<std::partial_ordering> Compare(const Value& a, const Value& b);

}  // namespace skiff::cel
