#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "cel/program.h"

// Shapes as the type checker sees them. A null one is dyn, and two records are of one type only if they are one shape.
namespace skiff::cel {

// Lets a kind stand for its plain type, as in ListOf(Kind::kString).
struct Type {
  Type(Kind kind);
  Type(const ShapePtr& given) : shape(given ? given : DynShape()) {}

  ShapePtr shape;
};

ShapePtr ListOf(const Type& item);
ShapePtr MapOf(const Type& key, const Type& value);
ShapePtr OptionalOf(const Type& held);
ShapePtr TypeOfType(const Type& named);
// The A and the B of a signature such as "map(A, B), A -> B".
const ShapePtr& ParameterA();
const ShapePtr& ParameterB();

// Of a value with this `type` and `format` in an OpenAPI schema.
Kind KindOfSchemaType(std::string_view type, std::string_view format);

bool IsMapType(const Shape& type);
bool SameType(const Type& a, const Type& b);
// Such as "map(string, int)". A record is named after where it lies in one of the variables.
std::string TypeName(const Type& type, std::span<const Variable> variables);

// What the type variables of one expression have been found to be.
class TypeBindings {
 public:
  // Types can double with each operator, so it gives up after this many steps.
  explicit TypeBindings(int64_t steps) : steps_left_(steps) {}

  bool gave_up() const { return steps_left_ < 0; }
  ShapePtr NewVariable();
  // Takes the types of a call's operands, and those of an overload's parameters followed by its result. Gives the
  // call's type, or else null and binds nothing.
  ShapePtr Apply(std::span<const ShapePtr> operands, std::span<const ShapePtr> signature);
  bool Assign(const Type& from, const Type& to);
  // The more general of two types, or dyn if they have nothing in common.
  ShapePtr Join(const ShapePtr& a, const ShapePtr& b);
  // With each variable that is bound replaced by its type.
  ShapePtr Resolved(const ShapePtr& type) { return Substitute(type, false, 0); }
  // The same, and with dyn for the others.
  ShapePtr Final(const ShapePtr& type) { return Substitute(type, true, 0); }

 private:
  bool Step(int depth);
  bool AssignAll(std::span<const ShapePtr> from, std::span<const ShapePtr> to);
  bool Unify(const ShapePtr& from, const ShapePtr& to, int depth);
  bool Bind(const ShapePtr& variable, const ShapePtr& type, int depth);
  bool Occurs(const ShapePtr& variable, const ShapePtr& type, int depth);
  bool AsGeneral(const ShapePtr& a, const ShapePtr& b, int depth);
  ShapePtr Instantiate(const ShapePtr& type, ShapePtr (&fresh)[2]);
  ShapePtr Substitute(const ShapePtr& type, bool final, int depth);

  std::vector<ShapePtr> bound_ = {nullptr};      // By the variables' numbers, which start at 1.
  std::vector<std::pair<int, ShapePtr>> trail_;  // What to restore if the present attempt fails.
  int64_t steps_left_;
};

}  // namespace skiff::cel
