#include "cel/library.h"

#include <algorithm>

namespace skiff::cel {
namespace {

bool KindsFit(Kind a, Kind b) { return a == b || a == Kind::kAny || b == Kind::kAny; }

Library WholeLibrary() {
  Library whole;
  for (const auto part : {OperatorLibrary, ConversionLibrary, StringLibrary, PatternLibrary, ListLibrary, TimeLibrary,
                          QuantityLibrary, NetworkLibrary, SemverLibrary, FormatLibrary, AuthorizerLibrary}) {
    for (Overload& overload : part()) whole.push_back(std::move(overload));
  }
  for (Overload& overload : whole) {
    overload.pricing = PricingOf(overload);
    if (!overload.signature.empty()) continue;
    for (const Kind kind : overload.parameters) overload.signature.push_back(Type(kind).shape);
    overload.signature.push_back(Type(overload.result).shape);
  }
  return whole;
}

}  // namespace

std::string_view Arguments::Scan(size_t index) const {
  meter.ChargeScan(values[index].text().size());
  return values[index].text();
}

bool Overload::Accepts(std::span<const Kind> kinds) const { return std::ranges::equal(parameters, kinds, KindsFit); }

bool Overload::Accepts(std::span<const Value> values) const {
  return std::ranges::equal(parameters, values, KindsFit, {}, &Value::kind);
}

Overload Typed(Form form, std::string_view name, std::initializer_list<Type> parameters, const Type& result,
               Value (*call)(const Arguments&)) {
  Overload overload{form, name, {}, result.shape->kind, call};
  for (const Type& parameter : parameters) {
    overload.parameters.push_back(parameter.shape->kind);
    overload.signature.push_back(parameter.shape);
  }
  overload.signature.push_back(result.shape);
  return overload;
}

Overload StoredOnly(Overload overload) {
  overload.stored_only = true;
  return overload;
}

std::vector<const Overload*> FindOverloads(std::string_view name) {
  static const auto* const library = new Library(WholeLibrary());
  std::vector<const Overload*> found;
  for (const Overload& overload : *library) {
    if (overload.name == name) found.push_back(&overload);
  }
  return found;
}

Value NoOverload() { return Value::Failure("no such overload"); }

Value OverBudget() { return Value::Failure("cost limit exceeded"); }

bool IsKeyKind(Kind kind) { return kind >= Kind::kBool && kind <= Kind::kString; }

Value InvalidKey(const Value& key) {
  return Value::Failure(fmt::format("invalid qualifier type: {}", KindName(key.kind())));
}

}  // namespace skiff::cel
