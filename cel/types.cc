#include "cel/types.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace skiff::cel {
namespace {

// Deeper than any schema.
constexpr int kMaxTypeDepth = 256;

using TypeParts = std::vector<ShapePtr>;

ShapePtr NewType(Shape shape) { return std::make_shared<const Shape>(std::move(shape)); }

TypeParts PartsOf(const Shape& type) {
  if (IsMapType(type)) return {Type(type.keys).shape, Type(type.items).shape};
  if (type.kind == Kind::kList || type.kind == Kind::kOptional || type.kind == Kind::kType) {
    return {Type(type.items).shape};
  }
  return {};
}

// The same pointer if nothing changes.
template <typename Change>
ShapePtr WithEachPart(const ShapePtr& type, Change change) {
  const TypeParts before = PartsOf(*type);
  TypeParts after;
  for (const ShapePtr& part : before) after.push_back(change(part));
  if (after == before) return type;
  return after.size() == 2 ? MapOf(after[0], after[1]) : ShapeOf(type->kind, after[0]);
}

bool SameConstructor(const Shape& a, const Shape& b) {
  if (a.kind != b.kind || a.parameter != b.parameter) return false;
  return a.kind != Kind::kMap || &a == &b || (!a.record && !b.record);
}

// Only what would be a protobuf message may be null.
bool AdmitsNull(const Shape& type) {
  return type.kind == Kind::kNull || type.record || (type.kind > Kind::kMap && type.kind != Kind::kType);
}

// Appends the way down from one shape to another, if there is one.
bool FindShape(const Shape* from, const Shape* wanted, std::string& path) {
  if (from == nullptr || from == wanted) return from == wanted;
  const size_t length = path.size();
  for (const auto& [name, field] : from->fields) {
    path += "." + name;
    if (FindShape(field.get(), wanted, path)) return true;
    path.resize(length);
  }
  path += from->kind == Kind::kList ? ".@idx" : ".@elem";
  if (FindShape(from->items.get(), wanted, path)) return true;
  path.resize(length);
  return false;
}

std::string RecordName(const Shape& record, std::span<const Variable> variables) {
  if (!record.name.empty()) return record.name;
  for (const Variable& variable : variables) {
    std::string path = variable.name + "Type";
    if (FindShape(variable.shape.get(), &record, path)) return path;
  }
  return "object";
}

std::string NameToDepth(const Shape& type, std::span<const Variable> variables, int depth) {
  if (depth == 0) return "...";
  if (type.kind == Kind::kMap && type.record) return RecordName(type, variables);
  if (type.kind == Kind::kNull) return "null";
  if (type.kind == Kind::kDuration) return "duration";
  if (type.kind == Kind::kTimestamp) return "timestamp";
  std::vector<std::string> parts;
  for (const ShapePtr& part : PartsOf(type)) parts.push_back(NameToDepth(*part, variables, depth - 1));
  if (parts.empty()) return std::string(KindName(type.kind));
  return fmt::format("{}({})", KindName(type.kind), fmt::join(parts, ", "));
}

}  // namespace

Type::Type(Kind kind) {
  using PlainTypes = std::array<ShapePtr, static_cast<size_t>(Kind::kError) + 1>;
  static const PlainTypes* const plain = [] {
    auto* types = new PlainTypes{DynShape()};
    for (size_t i = 1; i < types->size(); ++i) (*types)[i] = ShapeOf(static_cast<Kind>(i));
    return types;
  }();
  shape = (*plain)[static_cast<size_t>(kind)];
}

ShapePtr ListOf(const Type& item) { return ShapeOf(Kind::kList, item.shape); }

ShapePtr MapOf(const Type& key, const Type& value) {
  return NewType({.kind = Kind::kMap, .items = value.shape, .keys = key.shape});
}

ShapePtr OptionalOf(const Type& held) { return ShapeOf(Kind::kOptional, held.shape); }

ShapePtr TypeOfType(const Type& named) { return ShapeOf(Kind::kType, named.shape); }

const ShapePtr& ParameterA() {
  static const auto* const parameter = new ShapePtr(NewType({.parameter = -1}));
  return *parameter;
}

const ShapePtr& ParameterB() {
  static const auto* const parameter = new ShapePtr(NewType({.parameter = -2}));
  return *parameter;
}

Kind KindOfSchemaType(std::string_view type, std::string_view format) {
  using enum Kind;
  constexpr std::pair<std::string_view, Kind> kTypes[] = {
      {"object", kMap}, {"array", kList}, {"integer", kInt}, {"number", kDouble}, {"boolean", kBool}};
  for (const auto& [name, kind] : kTypes) {
    if (name == type) return kind;
  }
  if (type != "string") return kAny;
  if (format == "date" || format == "date-time") return kTimestamp;
  return format == "duration" ? kDuration : format == "byte" ? kBytes : kString;
}

bool IsMapType(const Shape& type) { return type.kind == Kind::kMap && !type.record; }

bool SameType(const Type& a, const Type& b) {
  if (a.shape == b.shape) return true;
  return SameConstructor(*a.shape, *b.shape) && std::ranges::equal(PartsOf(*a.shape), PartsOf(*b.shape), SameType);
}

std::string TypeName(const Type& type, std::span<const Variable> variables) {
  constexpr int kDepthShown = 6;
  return NameToDepth(*type.shape, variables, kDepthShown);
}

ShapePtr TypeBindings::NewVariable() {
  bound_.emplace_back();
  return NewType({.parameter = static_cast<int>(bound_.size() - 1)});
}

ShapePtr TypeBindings::Apply(std::span<const ShapePtr> operands, std::span<const ShapePtr> signature) {
  if (operands.size() + 1 != signature.size()) return nullptr;
  ShapePtr fresh[2];
  TypeParts parameters;
  for (const ShapePtr& type : signature.first(operands.size())) parameters.push_back(Instantiate(type, fresh));
  return AssignAll(operands, parameters) ? Resolved(Instantiate(signature.back(), fresh)) : nullptr;
}

bool TypeBindings::Assign(const Type& from, const Type& to) { return AssignAll({&from.shape, 1}, {&to.shape, 1}); }

ShapePtr TypeBindings::Join(const ShapePtr& a, const ShapePtr& b) {
  if (!Assign(a, b)) return DynShape();
  return AsGeneral(a, b, 0) ? a : b;
}

bool TypeBindings::Step(int depth) {
  if (depth > kMaxTypeDepth) steps_left_ = 0;
  return --steps_left_ >= 0;
}

bool TypeBindings::AssignAll(std::span<const ShapePtr> from, std::span<const ShapePtr> to) {
  trail_.clear();
  if (std::ranges::equal(from, to, [&](const ShapePtr& a, const ShapePtr& b) { return Unify(a, b, 0); })) return true;
  for (; !trail_.empty(); trail_.pop_back()) bound_[trail_.back().first] = trail_.back().second;
  return false;
}

bool TypeBindings::Unify(const ShapePtr& from, const ShapePtr& to, int depth) {
  if (from == to || !Step(depth)) return true;
  if (to->parameter > 0) {
    const bool was_bound = bound_[to->parameter] != nullptr;
    if (Bind(to, from, depth)) return true;
    if (was_bound) return false;
  }
  if (from->parameter > 0) return Bind(from, to, depth);
  if (SameConstructor(*from, *DynShape()) || SameConstructor(*to, *DynShape())) return true;
  if (from->kind == Kind::kNull || to->kind == Kind::kNull) return AdmitsNull(*from) && AdmitsNull(*to);
  if (!SameConstructor(*from, *to)) return false;
  return from->kind == Kind::kType ||
         std::ranges::equal(PartsOf(*from), PartsOf(*to),
                            [&](const ShapePtr& a, const ShapePtr& b) { return Unify(a, b, depth + 1); });
}

// A variable that is bound already widens to the more general of the two types.
bool TypeBindings::Bind(const ShapePtr& variable, const ShapePtr& type, int depth) {
  const ShapePtr earlier = bound_[variable->parameter];
  if (earlier && !Unify(type, earlier, depth + 1)) return false;
  const ShapePtr& wider = !earlier || AsGeneral(type, earlier, depth) ? type : earlier;
  if (Occurs(variable, wider, depth)) return earlier != nullptr;
  trail_.emplace_back(variable->parameter, std::exchange(bound_[variable->parameter], wider));
  return true;
}

bool TypeBindings::Occurs(const ShapePtr& variable, const ShapePtr& type, int depth) {
  if (type == variable || !Step(depth)) return true;
  if (type->parameter > 0) return bound_[type->parameter] && Occurs(variable, bound_[type->parameter], depth + 1);
  return std::ranges::any_of(PartsOf(*type), [&](const ShapePtr& part) { return Occurs(variable, part, depth + 1); });
}

bool TypeBindings::AsGeneral(const ShapePtr& a, const ShapePtr& b, int depth) {
  if (a == b || a->kind == Kind::kAny || !Step(depth)) return true;
  if (!SameConstructor(*a, *b)) return false;
  return a->kind == Kind::kType ||
         std::ranges::equal(PartsOf(*a), PartsOf(*b),
                            [&](const ShapePtr& x, const ShapePtr& y) { return AsGeneral(x, y, depth + 1); });
}

ShapePtr TypeBindings::Instantiate(const ShapePtr& type, ShapePtr (&fresh)[2]) {
  if (type->parameter >= 0) return WithEachPart(type, [&](const ShapePtr& part) { return Instantiate(part, fresh); });
  ShapePtr& variable = fresh[-type->parameter - 1];
  if (!variable) variable = NewVariable();
  return variable;
}

ShapePtr TypeBindings::Substitute(const ShapePtr& type, bool final, int depth) {
  if (!type || !Step(depth)) return DynShape();
  if (type->parameter == 0) {
    return WithEachPart(type, [&](const ShapePtr& part) { return Substitute(part, final, depth + 1); });
  }
  if (bound_[type->parameter]) return Substitute(bound_[type->parameter], final, depth + 1);
  return final ? DynShape() : type;
}

}  // namespace skiff::cel
