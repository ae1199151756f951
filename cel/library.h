#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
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
  Meter& meter;
  const re2::RE2* pattern;  // The second, already compiled, if it is a constant pattern.
  Activation* activation = nullptr;

  const Value& operator[](size_t index) const { return values[index]; }
  size_t size() const { return values.size(); }
  // An argument's text, with the cost of reading it charged.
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

  bool Accepts(std::span<const Kind> kinds) const;
  bool Accepts(std::span<const Value> values) const;
};

using Library = std::vector<Overload>;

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
