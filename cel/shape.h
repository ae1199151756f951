#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace skiff::cel {

enum class Kind {
  kAny,  // In a shape or a signature only: not known until run time.
  kNull,
  kBool,
  kInt,
  kUint,
  kDouble,
  kString,
  kBytes,
  kList,
  kMap,
  kDuration,
  kTimestamp,
  kType,
  kOptional,
  kQuantity,
  kIp,
  kCidr,
  kUrl,
  kSemver,
  kFormat,
  kVariables,  // An admission policy's, whose fields the activation computes when they are first read.
  kAuthorizer,
  kPathCheck,
  kGroupCheck,
  kResourceCheck,
  kDecision,
  kError,
};

// As CEL spells it, such as "int" or "google.protobuf.Duration".
std::string_view KindName(Kind kind);

struct Shape;
using ShapePtr = std::shared_ptr<const Shape>;

// What is known of a value beforehand. It lets a mistake be found at compile time, and says how JSON is to be read:
// whether 1 is an int or a double, whether "5s" is a string or a duration.
struct Shape {
  Kind kind = Kind::kAny;
  ShapePtr items;          // Of a list's items, a map's values, or what an optional holds. Null if unknown.
  bool unordered = false;  // A list that equals its permutations.
  bool record = false;     // A map with just these fields, which expressions name in their escaped form.
  std::map<std::string, ShapePtr, std::less<>> fields;
  // The most bytes, items or entries that it can have. Only for estimates.
  double max_size = 0;
  ShapePtr keys;                       // Of a map. Null if unknown.
  std::vector<std::string> list_keys;  // The fields by which the items of an unordered list are merged, if any.
  std::string name;                    // Of a record, for messages.
  bool untyped = false;                // Its schema gives it no type, so no expression may name it.
  int parameter = 0;                   // Unless 0, it is a type variable: of a signature if negative.
};

ShapePtr ShapeOf(Kind kind, ShapePtr items = nullptr, double max_size = 0);

// The shape of a value whose kind is not known until run time. A null shape means the same.
const ShapePtr& DynShape();

bool IsReservedWord(std::string_view word);

// The property that an identifier stands for: "a__dash__b" is "a-b", "__in__" is "in".
std::string UnescapeProperty(std::string_view identifier);
std::string EscapeProperty(std::string_view property);

}  // namespace skiff::cel
