#include <algorithm>
#include <bit>
#include <numeric>

#include "cel/library.h"

namespace skiff::cel {
namespace {

// Whether they are of one kind, and it has an order in which each has a place. Charges for a pass over them.
bool Sortable(std::span<const Value> values, Meter& meter) {
  return std::ranges::all_of(values, [&](const Value& value) {
    return value.kind() == values[0].kind() && Compare(value, value) && Equal(value, value, meter);
  });
}

bool HasOrder(const Value& value) { return value.kind() != Kind::kQuantity && Compare(value, value).has_value(); }

// Kubernetes passes over a pair that cannot be compared.
bool SortsBefore(const Value& a, const Value& b, Meter& meter) {
  if (a.kind() == Kind::kString || a.kind() == Kind::kBytes) meter.ChargeScan(a.text().size());
  return !meter.exhausted() && Compare(a, b) == std::partial_ordering::less;
}

bool Among(std::span<const Value> values, const Value& item, Meter& meter) {
  return std::ranges::any_of(values,
                             [&](const Value& other) { return meter.exhausted() || Equal(other, item, meter); });
}

Value IsSorted(const Arguments& a) {
  const std::vector<Value> items = ItemsIn(a[0], a.meter);
  for (size_t i = 0; i < items.size(); ++i) {
    if (!HasOrder(items[i])) return NoOverload();
    if (i > 0 && SortsBefore(items[i], items[i - 1], a.meter)) return Value::Bool(false);
  }
  return Value::Bool(true);
}

template <bool kGreatest>
Value Extreme(const Arguments& a) {
  const std::vector<Value> items = ItemsIn(a[0], a.meter);
  if (items.empty()) return Value::Failure(fmt::format("{} called on empty list", kGreatest ? "max" : "min"));
  const Value* best = items.data();
  for (const Value& item : items) {
    if (!HasOrder(item)) return NoOverload();
    if (kGreatest ? SortsBefore(*best, item, a.meter) : SortsBefore(item, *best, a.meter)) best = &item;
  }
  return *best;
}

template <Kind kOfEmpty>
Value SumOfItems(const Arguments& a) {
  const std::vector<Value> items = ItemsIn(a[0], a.meter);
  const Kind kind = items.empty() ? kOfEmpty : items[0].kind();
  Wide count = 0;
  double real = 0;
  for (const Value& item : items) {
    if (item.kind() != kind) return NoOverload();
    if (kind == Kind::kDouble) {
      real += item.real();
    } else if (kind == Kind::kInt || kind == Kind::kUint || kind == Kind::kDuration) {
      count += item.count();
      if (Value sum = Value::Counted(kind, count); sum.failed()) return sum;
    } else {
      return NoOverload();
    }
  }
  return kind == Kind::kDouble ? Value::Double(real) : Value::Counted(kind, count);
}

template <bool kLast>
Value IndexInList(const Arguments& a) {
  const size_t size = a[0].size();
  for (size_t step = 0; step < size && !a.meter.exhausted(); ++step) {
    const size_t index = kLast ? size - 1 - step : step;
    if (Equal(a[0].At(index), a[1], a.meter)) return Value::Counted(Kind::kInt, index);
  }
  return Value::Int(-1);
}

Value DistinctItems(const Arguments& a) {
  std::vector<Value> distinct;
  for (Value& item : ItemsIn(a[0], a.meter)) {
    if (!Among(distinct, item, a.meter)) distinct.push_back(std::move(item));
  }
  return Value::List(std::move(distinct));
}

void AppendFlat(std::vector<Value>& flat, const Value& list, Wide depth, Meter& meter) {
  for (Value& item : ItemsIn(list, meter)) {
    if (depth > 0 && item.kind() == Kind::kList) {
      AppendFlat(flat, item, depth - 1, meter);
    } else {
      flat.push_back(std::move(item));
    }
  }
}

Value Flatten(const Arguments& a) {
  const Wide depth = a.size() == 2 ? a[1].count() : 1;
  if (depth < 0) return Value::Failure("level must be non-negative");
  std::vector<Value> flat;
  AppendFlat(flat, a[0], depth, a.meter);
  return Value::List(std::move(flat));
}

Value Slice(const Arguments& a) {
  const std::vector<Value> items = ItemsIn(a[0], a.meter);
  const Wide start = a[1].count();
  const Wide end = a[2].count();
  if (start < 0 || start > end || end > static_cast<Wide>(items.size())) {
    return Value::Failure(fmt::format("cannot slice({}, {}) a list of length {}", start, end, items.size()));
  }
  return Value::List({items.begin() + static_cast<int64_t>(start), items.begin() + static_cast<int64_t>(end)});
}

Value Reversed(const Arguments& a) {
  const std::vector<Value> items = ItemsIn(a[0], a.meter);
  return Value::List({items.rbegin(), items.rend()});
}

Value RangeUpTo(const Arguments& a) {
  std::vector<Value> numbers;
  for (int64_t i = 0; i < a[0].count() && a.meter.Charge(2); ++i) numbers.push_back(Value::Int(i));
  return Value::List(std::move(numbers));
}

template <bool kLast>
Value EndItem(const Arguments& a) {
  if (a[0].size() == 0) return Value::Optional(std::nullopt);
  return Value::Optional(a[0].At(kLast ? a[0].size() - 1 : 0));
}

size_t CountShared(const Value& list, const Value& wanted, Meter& meter) {
  return std::ranges::count_if(ItemsIn(wanted, meter), [&](const Value& item) { return ListHas(list, item, meter); });
}

bool Covers(const Value& list, const Value& wanted, Meter& meter) {
  return CountShared(list, wanted, meter) == wanted.size();
}

}  // namespace

std::vector<Value> ItemsIn(const Value& list, Meter& meter) {
  std::vector<Value> items;
  if (!meter.Charge(list.size())) return items;
  items.reserve(list.size());
  for (size_t i = 0; i < list.size(); ++i) items.push_back(list.At(i));
  return items;
}

bool ListHas(const Value& list, const Value& item, Meter& meter) {
  for (size_t i = 0; i < list.size() && !meter.exhausted(); ++i) {
    if (Equal(item, list.At(i), meter)) return true;
  }
  return false;
}

bool AllDistinct(std::span<const Value> values, Meter& meter) {
  for (size_t i = 1; i < values.size(); ++i) {
    if (Among(values.first(i), values[i], meter)) return false;
  }
  return true;
}

Value SortedBy(const Value& list, std::span<const Value> keys, Meter& meter) {
  if (!meter.Charge(keys.size() * std::bit_width(keys.size()))) return OverBudget();
  if (!Sortable(keys, meter)) return Value::Failure("list elements must be comparable and of the same type");
  std::vector<size_t> order(keys.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, [&](size_t a, size_t b) {
    const std::partial_ordering by_key = *Compare(keys[a], keys[b]);
    return std::is_eq(by_key) ? a < b : std::is_lt(by_key);
  });
  std::vector<Value> sorted;
  for (const size_t index : order) sorted.push_back(list.At(index));
  return Value::List(std::move(sorted));
}

Library ListLibrary() {
  using enum Kind;
  using enum Form;
  using A = const Arguments&;
  const ShapePtr& t = ParameterA();
  const ShapePtr list = ListOf(t);
  Library library = {
      Typed(kMethod, "sum", {ListOf(kInt)}, kInt, SumOfItems<kInt>),
      Typed(kMethod, "sum", {ListOf(kUint)}, kUint, SumOfItems<kUint>),
      Typed(kMethod, "sum", {ListOf(kDouble)}, kDouble, SumOfItems<kDouble>),
      Typed(kMethod, "sum", {ListOf(kDuration)}, kDuration, SumOfItems<kDuration>),
      Typed(kMethod, "indexOf", {list, t}, kInt, IndexInList<false>),
      Typed(kMethod, "lastIndexOf", {list, t}, kInt, IndexInList<true>),
      Typed(kMethod, "first", {list}, OptionalOf(t), EndItem<false>),
      Typed(kMethod, "last", {list}, OptionalOf(t), EndItem<true>),
      Typed(kFunction, "sets.contains", {list, list}, kBool,
            [](A a) { return Value::Bool(Covers(a[0], a[1], a.meter)); }),
      Typed(kFunction, "sets.equivalent", {list, list}, kBool,
            [](A a) { return Value::Bool(Covers(a[0], a[1], a.meter) && Covers(a[1], a[0], a.meter)); }),
      Typed(kFunction, "sets.intersects", {list, list}, kBool,
            [](A a) { return Value::Bool(CountShared(a[0], a[1], a.meter) > 0); }),
      StoredOnly({kMethod, "distinct", {kList}, kList, DistinctItems}),
      StoredOnly({kMethod, "flatten", {kList}, kList, Flatten}),
      StoredOnly({kMethod, "flatten", {kList, kInt}, kList, Flatten}),
      StoredOnly({kMethod, "slice", {kList, kInt, kInt}, kList, Slice}),
      StoredOnly({kMethod, "reverse", {kList}, kList, Reversed}),
      StoredOnly(
          {kMethod, "sort", {kList}, kList, [](A a) { return SortedBy(a[0], ItemsIn(a[0], a.meter), a.meter); }}),
      StoredOnly({kFunction, "lists.range", {kInt}, kList, RangeUpTo}),
  };
  for (const Kind item : {kInt, kUint, kDouble, kBool, kDuration, kTimestamp, kString, kBytes}) {
    library.push_back(Typed(kMethod, "isSorted", {ListOf(item)}, kBool, IsSorted));
    library.push_back(Typed(kMethod, "min", {ListOf(item)}, item, Extreme<false>));
    library.push_back(Typed(kMethod, "max", {ListOf(item)}, item, Extreme<true>));
  }
  return library;
}

}  // namespace skiff::cel
