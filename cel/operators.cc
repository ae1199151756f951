#include <algorithm>
#include <compare>
#include <functional>

#include "base/text.h"
#include "cel/library.h"

namespace skiff::cel {
namespace {

// Whole numbers are computed at double width, where they cannot overflow, and then checked against their range.
template <typename Operation, Kind kResult>
Value CountedArithmetic(const Arguments& a) {
  const Value result = Value::Counted(kResult, Operation()(a[0].count(), a[1].count()));
  return kResult == Kind::kTimestamp ? result.WithNotation(a[a[0].kind() == kResult ? 0 : 1].notation()) : result;
}

template <typename Operation>
Value RealArithmetic(const Arguments& a) {
  return Value::Double(Operation()(a[0].real(), a[1].real()));
}

Value MultiplyCounts(const Arguments& a) {
  const long double estimate = static_cast<long double>(a[0].count()) * static_cast<long double>(a[1].count());
  return Value::Counted(a[0].kind(), estimate > 1e30L ? -1 : a[0].count() * a[1].count());  // Only uints get so far.
}

Value DivideCounts(const Arguments& a) {
  if (a[1].count() == 0) return Value::Failure("division by zero");
  return Value::Counted(a[0].kind(), a[0].count() / a[1].count());
}

Value RemainderOfCounts(const Arguments& a) {
  if (a[1].count() == 0) return Value::Failure("modulus by zero");
  if (Value quotient = DivideCounts(a); quotient.failed()) return quotient;
  return Value::Counted(a[0].kind(), a[0].count() % a[1].count());
}

Value JoinTexts(const Arguments& a) { return Value::Textual(a[0].kind(), std::string(a.Scan(0)).append(a.Scan(1))); }

bool HaveSameKeys(const Value& a, const Value& b, const Shape& list, Meter& meter) {
  if (list.list_keys.empty() || a.kind() != Kind::kMap || b.kind() != Kind::kMap) return Equal(a, b, meter);
  return std::ranges::all_of(list.list_keys, [&](const std::string& key) {
    return Equal(a.FindField(key).value_or(Value()), b.FindField(key).value_or(Value()), meter);
  });
}

// Added to a set or a list of type map, an item takes the place of its like.
Value JoinLists(const Arguments& a) {
  const Shape* merging = a[0].shape() && a[0].shape()->unordered ? a[0].shape() : nullptr;
  if (!a.meter.Charge(a[0].size() + a[1].size())) return OverBudget();
  std::vector<Value> items = ItemsIn(a[0], a.meter);
  for (Value& item : ItemsIn(a[1], a.meter)) {
    const auto alike = [&](const Value& other) { return HaveSameKeys(other, item, *merging, a.meter); };
    const auto like = merging ? std::ranges::find_if(items, alike) : items.end();
    if (a.meter.exhausted()) return OverBudget();
    (like != items.end() ? *like : items.emplace_back()) = std::move(item);
  }
  return Value::ListShaped(std::move(items), merging);
}

// Kubernetes' own types, and lists and maps that have a schema, compare only with their like or with null.
Value AreEqual(const Arguments& a) {
  const bool particular = a[0].kind() >= Kind::kQuantity || a[0].shape() != nullptr;
  if (particular && a[1].kind() != a[0].kind() && a[1].kind() != Kind::kNull) return NoOverload();
  return Value::Bool(Equal(a[0], a[1], a.meter));
}

template <bool (*kHolds)(std::partial_ordering)>
Value Ordered(const Arguments& a) {
  if (a[0].kind() == Kind::kString || a[0].kind() == Kind::kBytes)
    a.Scan(a[0].text().size() < a[1].text().size() ? 0 : 1);
  const std::partial_ordering order = *Compare(a[0], a[1]);
  if (order == std::partial_ordering::unordered) return Value::Failure("NaN values cannot be ordered");
  return Value::Bool(kHolds(order));
}

bool Below(std::partial_ordering order) { return std::is_lt(order); }
bool AtMost(std::partial_ordering order) { return std::is_lteq(order); }
bool Above(std::partial_ordering order) { return std::is_gt(order); }
bool AtLeast(std::partial_ordering order) { return std::is_gteq(order); }

void AddOrderings(Library& library, Kind left, Kind right) {
  library.push_back({Form::kFunction, "<", {left, right}, Kind::kBool, Ordered<Below>});
  library.push_back({Form::kFunction, "<=", {left, right}, Kind::kBool, Ordered<AtMost>});
  library.push_back({Form::kFunction, ">", {left, right}, Kind::kBool, Ordered<Above>});
  library.push_back({Form::kFunction, ">=", {left, right}, Kind::kBool, Ordered<AtLeast>});
}

Value SizeOf(const Arguments& a) {
  const Kind kind = a[0].kind();
  if (kind == Kind::kString) a.meter.ChargeScan(a[0].text().size() / 16);
  const size_t size = kind == Kind::kString  ? CountCodePoints(a[0].text())
                      : kind == Kind::kBytes ? a[0].text().size()
                                             : a[0].size();
  return Value::Counted(Kind::kInt, size);
}

Value MapHas(const Arguments& a) {
  a.meter.ChargeScan(a[1].search_steps());
  return Value::Bool(a[1].Find(a[0]).has_value());
}

}  // namespace

Library OperatorLibrary() {
  using enum Kind;
  using enum Form;
  using A = const Arguments&;
  const ShapePtr& t = ParameterA();
  Library library = {
      {kFunction, "!", {kBool}, kBool, [](A a) { return Value::Bool(a[0].Is(false)); }},
      {kFunction, "-", {kInt}, kInt, [](A a) { return Value::Counted(kInt, -a[0].count()); }},
      {kFunction, "-", {kDouble}, kDouble, [](A a) { return Value::Double(-a[0].real()); }},
      Typed(kFunction, "==", {t, t}, kBool, AreEqual),
      Typed(kFunction, "!=", {t, t}, kBool, [](A a) { return Value::Bool(!Equal(a[0], a[1], a.meter)); }),
      Typed(kFunction, "in", {t, ListOf(t)}, kBool, [](A a) { return Value::Bool(ListHas(a[1], a[0], a.meter)); }),
      Typed(kFunction, "in", {t, MapOf(t, ParameterB())}, kBool, MapHas),
      {kFunction, "+", {kInt, kInt}, kInt, CountedArithmetic<std::plus<>, kInt>},
      {kFunction, "+", {kUint, kUint}, kUint, CountedArithmetic<std::plus<>, kUint>},
      {kFunction, "+", {kDouble, kDouble}, kDouble, RealArithmetic<std::plus<>>},
      {kFunction, "+", {kDuration, kDuration}, kDuration, CountedArithmetic<std::plus<>, kDuration>},
      {kFunction, "+", {kTimestamp, kDuration}, kTimestamp, CountedArithmetic<std::plus<>, kTimestamp>},
      {kFunction, "+", {kDuration, kTimestamp}, kTimestamp, CountedArithmetic<std::plus<>, kTimestamp>},
      {kFunction, "+", {kString, kString}, kString, JoinTexts},
      {kFunction, "+", {kBytes, kBytes}, kBytes, JoinTexts},
      Typed(kFunction, "+", {ListOf(t), ListOf(t)}, ListOf(t), JoinLists),
      {kFunction, "-", {kInt, kInt}, kInt, CountedArithmetic<std::minus<>, kInt>},
      {kFunction, "-", {kUint, kUint}, kUint, CountedArithmetic<std::minus<>, kUint>},
      {kFunction, "-", {kDouble, kDouble}, kDouble, RealArithmetic<std::minus<>>},
      {kFunction, "-", {kDuration, kDuration}, kDuration, CountedArithmetic<std::minus<>, kDuration>},
      {kFunction, "-", {kTimestamp, kDuration}, kTimestamp, CountedArithmetic<std::minus<>, kTimestamp>},
      {kFunction, "-", {kTimestamp, kTimestamp}, kDuration, CountedArithmetic<std::minus<>, kDuration>},
      {kFunction, "*", {kDouble, kDouble}, kDouble, RealArithmetic<std::multiplies<>>},
      {kFunction, "/", {kDouble, kDouble}, kDouble, RealArithmetic<std::divides<>>},
  };
  for (const Kind whole : {kInt, kUint}) {
    library.push_back({kFunction, "*", {whole, whole}, whole, MultiplyCounts});
    library.push_back({kFunction, "/", {whole, whole}, whole, DivideCounts});
    library.push_back({kFunction, "%", {whole, whole}, whole, RemainderOfCounts});
  }
  for (const Kind left : {kInt, kUint, kDouble}) {
    for (const Kind right : {kInt, kUint, kDouble}) AddOrderings(library, left, right);
  }
  for (const Kind kind : {kBool, kString, kBytes, kDuration, kTimestamp}) AddOrderings(library, kind, kind);
  for (const Type& sized : {Type(kString), Type(kBytes), Type(ListOf(t)), Type(MapOf(t, ParameterB()))}) {
    for (const Form form : {kFunction, kMethod}) library.push_back(Typed(form, "size", {sized}, kInt, SizeOf));
  }
  return library;
}

}  // namespace skiff::cel
