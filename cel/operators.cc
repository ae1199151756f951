#include <compare>
#include <functional>

#include "base/text.h"
#include "cel/library.h"

namespace skiff::cel {
namespace {

// Whole numbers are computed at double width, where they cannot overflow, and then checked against their range.
template <typename Operation, Kind kResult>
Value CountedArithmetic(const Arguments& a) {
  return Value::Counted(kResult, Operation()(a[0].count(), a[1].count()));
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
  return Value::Counted(a[0].kind(), a[0].count() % a[1].count());
}

Value JoinTexts(const Arguments& a) { return Value::Textual(a[0].kind(), std::string(a.Scan(0)).append(a.Scan(1))); }

Value JoinLists(const Arguments& a) {
  const bool set = a[0].shape() && a[0].shape()->unordered;
  std::vector<Value> items = ItemsIn(a[0], a.meter);
  for (Value& item : ItemsIn(a[1], a.meter)) {
    if (!set || !ListHas(a[0], item, a.meter)) items.push_back(std::move(item));
  }
  return Value::List(std::move(items));
}

template <bool (*kHolds)(std::partial_ordering)>
Value Ordered(const Arguments& a) {
  if (a[0].kind() == Kind::kString || a[0].kind() == Kind::kBytes) a.Scan(0);
  return Value::Bool(kHolds(*Compare(a[0], a[1])));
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
  Library library = {
      {kFunction, "!", {kBool}, kBool, [](A a) { return Value::Bool(a[0].Is(false)); }},
      {kFunction, "-", {kInt}, kInt, [](A a) { return Value::Counted(kInt, -a[0].count()); }},
      {kFunction, "-", {kDouble}, kDouble, [](A a) { return Value::Double(-a[0].real()); }},
      {kFunction, "==", {kAny, kAny}, kBool, [](A a) { return Value::Bool(Equal(a[0], a[1], a.meter)); }},
      {kFunction, "!=", {kAny, kAny}, kBool, [](A a) { return Value::Bool(!Equal(a[0], a[1], a.meter)); }},
      {kFunction, "in", {kAny, kList}, kBool, [](A a) { return Value::Bool(ListHas(a[1], a[0], a.meter)); }},
      {kFunction, "in", {kAny, kMap}, kBool, MapHas},
      {kFunction, "+", {kInt, kInt}, kInt, CountedArithmetic<std::plus<>, kInt>},
      {kFunction, "+", {kUint, kUint}, kUint, CountedArithmetic<std::plus<>, kUint>},
      {kFunction, "+", {kDouble, kDouble}, kDouble, RealArithmetic<std::plus<>>},
      {kFunction, "+", {kDuration, kDuration}, kDuration, CountedArithmetic<std::plus<>, kDuration>},
      {kFunction, "+", {kTimestamp, kDuration}, kTimestamp, CountedArithmetic<std::plus<>, kTimestamp>},
      {kFunction, "+", {kDuration, kTimestamp}, kTimestamp, CountedArithmetic<std::plus<>, kTimestamp>},
      {kFunction, "+", {kString, kString}, kString, JoinTexts},
      {kFunction, "+", {kBytes, kBytes}, kBytes, JoinTexts},
      {kFunction, "+", {kList, kList}, kList, JoinLists},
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
  for (const Kind kind : {kString, kBytes, kList, kMap}) {
    for (const Form form : {kFunction, kMethod}) library.push_back({form, "size", {kind}, kInt, SizeOf});
  }
  return library;
}

}  // namespace skiff::cel
