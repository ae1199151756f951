#include "cel/value.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "base/text.h"
#include "cel/time.h"

namespace skiff::cel {
namespace {

// Comparing and destroying a value recurse, so an expression may not build one of any depth.
constexpr int kMaxValueDepth = 64;

bool IsNumber(const Value& value) {
  return value.kind() == Kind::kInt || value.kind() == Kind::kUint || value.kind() == Kind::kDouble;
}

double AsReal(const Value& number) {
  return number.kind() == Kind::kDouble ? number.real() : static_cast<double>(number.count());
}

const Shape* ShapeOfMember(const Shape* map, std::string_view key) {
  if (!map) return nullptr;
  const auto field = map->fields.find(key);
  return field != map->fields.end() ? field->second.get() : map->items.get();
}

bool IsRecord(const Value& map) { return map.shape() && map.shape()->record; }

bool ListsEqual(const Value& a, const Value& b, Meter& meter) {
  if (a.size() != b.size()) return false;
  size_t same = 0;
  while (same < a.size() && Equal(a.At(same), b.At(same), meter)) ++same;
  if (same == a.size()) return true;
  if (!a.shape() || !a.shape()->unordered) return false;
  // The items of an unordered list are distinct, so Kubernetes asks only that it has each of the other's.
  for (size_t i = same; i < b.size(); ++i) {
    size_t j = 0;
    while (j < a.size() && !meter.exhausted() && !Equal(a.At(j), b.At(i), meter)) ++j;
    if (j == a.size() || meter.exhausted()) return false;
  }
  return true;
}

bool MapsEqual(const Value& a, const Value& b, Meter& meter) {
  if (a.size() != b.size()) return false;
  for (size_t i = 0; i < a.size(); ++i) {
    meter.ChargeScan(b.search_steps());
    const std::optional<Value> other = b.Find(a.KeyAt(i));
    if (!other && !IsRecord(b)) return false;
    if (!Equal(a.At(i), other.value_or(Value()), meter)) return false;
  }
  return true;
}

}  // namespace

struct Value::Items {
  std::vector<Value> values;
  int depth = 1;
  const Shape* shape = nullptr;
};

Value Value::Counted(Kind kind, Wide count) {
  const auto within = [&](Wide least, Wide most, std::string_view failure) {
    return count >= least && count <= most ? Value(kind, count) : Failure(std::string(failure));
  };
  using Signed = std::numeric_limits<int64_t>;
  constexpr Wide kMaxQuantity = Wide{1} << 125;  // The sum of two still fits.
  switch (kind) {
    case Kind::kUint:
      return within(0, std::numeric_limits<uint64_t>::max(), "unsigned integer overflow");
    case Kind::kTimestamp:
      return within(Wide{-62135596800} * kBillion, Wide{253402300800} * kBillion - 1, "timestamp overflow");
    case Kind::kQuantity:
      return within(-kMaxQuantity, kMaxQuantity, "quantity overflow");
    default:
      return within(Signed::min(), Signed::max(), "integer overflow");
  }
}

Value Value::Textual(Kind kind, std::string text) {
  auto owner = std::make_shared<const std::string>(std::move(text));
  const std::string_view view = *owner;
  return {kind, Text{view, std::move(owner)}};
}

Value Value::WithNotation(int32_t notation) const {
  Value value = *this;
  value.notation_ = notation;
  return value;
}

Value Value::Holding(Kind kind, std::vector<Value> values, const Shape* shape) {
  int depth = 1;
  for (const Value& value : values) {
    if (value.failed()) return value;
    if (const auto* inner = std::get_if<std::shared_ptr<const Items>>(&value.data_)) {
      depth = std::max(depth, (*inner)->depth + 1);
    }
  }
  if (depth > kMaxValueDepth) return Failure("a value is nested too deeply");
  return {kind, std::make_shared<const Items>(Items{std::move(values), depth, shape})};
}

Value Value::Optional(std::optional<Value> value) {
  std::vector<Value> values;
  if (value) values.push_back(std::move(*value));
  return Holding(Kind::kOptional, std::move(values));
}

Value Value::FromJson(const boost::json::value& json, const Shape* shape) {
  const Kind expected = shape ? shape->kind : Kind::kAny;
  if (json.is_null()) return {};
  if (json.is_bool()) return Bool(json.get_bool());
  if (json.is_structured()) return {json.is_array() ? Kind::kList : Kind::kMap, View{&json, shape}};
  if (json.is_int64() && expected != Kind::kDouble) return Int(json.get_int64());
  if (json.is_number()) {
    const auto real = json.to_number<double>();
    const bool whole = expected == Kind::kInt && real > -9e18 && real < 9e18;
    return whole ? Int(static_cast<int64_t>(real)) : Double(real);
  }
  const std::string_view text = json.get_string();
  if (expected == Kind::kDuration) return ParseSchemaDuration(text);
  if (expected == Kind::kTimestamp) return text.size() == 10 ? ParseDate(text) : ParseTimestamp(text);
  if (expected != Kind::kBytes) return {Kind::kString, Text{text, nullptr}};
  std::optional<std::string> bytes = DecodeBase64(text);
  return bytes ? Textual(Kind::kBytes, std::move(*bytes)) : Failure("invalid base64");
}

const std::vector<Value>& Value::held() const { return std::get<std::shared_ptr<const Items>>(data_)->values; }

const Shape* Value::shape() const {
  if (const auto* items = std::get_if<std::shared_ptr<const Items>>(&data_)) return (*items)->shape;
  const View* view = std::get_if<View>(&data_);
  return view ? view->shape : nullptr;
}

size_t Value::size() const {
  const View* view = std::get_if<View>(&data_);
  if (kind_ == Kind::kMap) return view ? view->json->get_object().size() : held().size() / 2;
  return view ? view->json->get_array().size() : held().size();
}

Value Value::At(size_t index) const {
  const View* view = std::get_if<View>(&data_);
  if (!view) return held()[kind_ == Kind::kMap ? 2 * index + 1 : index];
  if (kind_ == Kind::kList) return FromJson(view->json->get_array()[index], ShapeOfMember(view->shape, ""));
  const auto& member = view->json->get_object().begin()[index];
  return FromJson(member.value(), ShapeOfMember(view->shape, member.key()));
}

Value Value::KeyAt(size_t index) const {
  if (kind_ != Kind::kMap) return Int(static_cast<int64_t>(index));
  const View* view = std::get_if<View>(&data_);
  return view ? Value(Kind::kString, Text{view->json->get_object().begin()[index].key(), nullptr}) : held()[2 * index];
}

std::optional<Value> Value::Find(const Value& key) const {
  const View* view = std::get_if<View>(&data_);
  if (!view) {
    // Failing a key of its own kind, a number finds an int or a uint.
    std::optional<Value> found;
    for (size_t i = 0; i < held().size(); i += 2) {
      if (key.kind() == Kind::kNull && held()[i].kind() == Kind::kNull) return held()[i + 1];
      if (Compare(held()[i], key) != std::partial_ordering::equivalent) continue;
      if (held()[i].kind() == key.kind()) return held()[i + 1];
      if (held()[i].kind() != Kind::kDouble) found = held()[i + 1];
    }
    return found;
  }
  if (key.kind() != Kind::kString) return std::nullopt;
  const boost::json::value* member = view->json->get_object().if_contains(key.text());
  if (!member || (member->is_null() && IsRecord(*this))) return std::nullopt;  // A null field counts as absent.
  return FromJson(*member, ShapeOfMember(view->shape, key.text()));
}

bool Equal(const Value& a, const Value& b, Meter& meter) {
  if (!meter.ChargeScan(1)) return false;
  if (a.kind() != b.kind()) return Compare(a, b) == std::partial_ordering::equivalent;
  switch (a.kind()) {
    case Kind::kNull:
      return true;
    case Kind::kList:
    case Kind::kOptional:
      return ListsEqual(a, b, meter);
    case Kind::kMap:
      return MapsEqual(a, b, meter);
    case Kind::kDouble:
      return a.real() == b.real();
    case Kind::kBool:
    case Kind::kInt:
    case Kind::kUint:
    case Kind::kDuration:
    case Kind::kTimestamp:
    case Kind::kQuantity:
      return a.count() == b.count();
    default:
      return meter.ChargeScan(std::min(a.text().size(), b.text().size())) && a.text() == b.text();
  }
}

std::optional<std::partial_ordering> Compare(const Value& a, const Value& b) {
  if (IsNumber(a) && IsNumber(b)) {
    if (a.kind() == Kind::kDouble || b.kind() == Kind::kDouble) return AsReal(a) <=> AsReal(b);
    return a.count() <=> b.count();
  }
  if (a.kind() != b.kind()) return std::nullopt;
  switch (a.kind()) {
    case Kind::kString:
    case Kind::kBytes:
      return a.text() <=> b.text();
    case Kind::kBool:
    case Kind::kDuration:
    case Kind::kTimestamp:
    case Kind::kQuantity:
      return a.count() <=> b.count();
    default:
      return std::nullopt;
  }
}

}  // namespace skiff::cel
