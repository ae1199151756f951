#pragma once

#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "cel/pricing.h"
#include "cel/types.h"
#include "cel/value.h"

namespace re2 {
class RE2;
}

// The functions and operators, as one table that serves both to check a call and to make it.
namespace skiff::cel {

class Activation;

// They are of the kinds that the overload asks for, and none is a failure.
struct Arguments {
  std::span<const Value> values;
  Meter& meter;             // For the work that is done, which is not what Kubernetes charges for the call.
  const re2::RE2* pattern;  // The second, already compiled, if it is a constant pattern.
  Activation* activation = nullptr;

  const Value& operator[](size_t index) const { return values[index]; }
  size_t size() const { return values.size(); }
  // An argument's text, with the work of reading it charged.
  std::string_view Scan(size_t index) const;
};

enum class Form { kFunction, kMethod };

struct Overload {
  Form form;
  std::string_view name;
  std::vector<Kind> parameters;  // A method's receiver comes first.
  Kind result;
  Value (*call)(const Arguments&);
  bool takes_pattern = false;
  // Kubernetes lacks it. It is here for expressions that an earlier release stored.
  bool stored_only = false;
  // These are filled in for what FindOverloads gives.
  std::vector<ShapePtr> signature;  // The types of the parameters, then that of the result.
  Pricing pricing = Pricing::kUnit;

  bool Accepts(std::span<const Kind> kinds) const;
  bool Accepts(std::span<const Value> values) const;
};

using Library = std::vector<Overload>;

// An overload of which the kinds do not say enough, such as "list(A), A -> int".
Overload Typed(Form form, std::string_view name, std::initializer_list<Type> parameters, const Type& result,
               Value (*call)(const Arguments&));
Overload StoredOnly(Overload overload);

std::vector<const Overload*> FindOverloads(std::string_view name);

Library OperatorLibrary();
Library ConversionLibrary();
Library StringLibrary();
Library PatternLibrary();
Library ListLibrary();
Library TimeLibrary();
Library QuantityLibrary();
Library NetworkLibrary();
Library SemverLibrary();
Library FormatLibrary();
Library AuthorizerLibrary();

// What the libraries share with each other and with the evaluator.
Value NoOverload();
Value OverBudget();
bool IsKeyKind(Kind kind);
Value InvalidKey(const Value& key);
// As Go reads one. Nothing if it is too large.
std::optional<double> ParseReal(std::string_view text);
// What string() gives. Nothing for a kind that it does not take.
std::optional<std::string> Display(const Value& value);
// text.format(values)
Value Interpolate(const Arguments& arguments);
Result<std::shared_ptr<const re2::RE2>> CompilePattern(std::string_view pattern);
std::vector<Value> ItemsIn(const Value& list, Meter& meter);
bool ListHas(const Value& list, const Value& item, Meter& meter);
bool AllDistinct(std::span<const Value> values, Meter& meter);
// The list in the order of its keys, of which there is one for each item.
Value SortedBy(const Value& list, std::span<const Value> keys, Meter& meter);

}  // namespace skiff::cel
