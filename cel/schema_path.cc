#include "cel/schema_path.h"

#include <algorithm>

#include "cel/types.h"

namespace skiff::cel {
namespace {

const Shape* ShapeAfterStep(const Shape& from, std::string_view step) {
  if (step == SchemaPath::kItems) return from.record ? nullptr : from.items.get();
  if (step == SchemaPath::kKeys) return IsMapType(from) ? Type(Kind::kString).shape.get() : nullptr;
  // `namespace` names the field too, but only `__namespace__` finds its size.
  const auto field = IsReservedWord(step) ? from.fields.end() : from.fields.find(UnescapeProperty(step));
  return field != from.fields.end() ? field->second.get() : nullptr;
}

}  // namespace

SchemaPath SchemaPath::Then(std::string_view step) const {
  const bool full = !steps_ || steps_->size() == length_;
  SchemaPath longer = full ? Detached() : *this;
  if (full) longer.steps_->resize(std::max<size_t>(1, 2 * length_));
  (*longer.steps_)[longer.length_++] = step;
  return longer;
}

SchemaPath SchemaPath::Detached() const {
  SchemaPath copy = *this;
  copy.steps_ = std::make_shared<std::vector<std::string_view>>();
  if (steps_) *copy.steps_ = *steps_;
  return copy;
}

std::optional<double> SchemaPath::MaxSizeIn(const Shape& self) const {
  const Shape* shape = empty() ? nullptr : &self;
  for (size_t i = 1; i < length_ && shape != nullptr; ++i) shape = ShapeAfterStep(*shape, (*steps_)[i]);
  return shape != nullptr ? std::optional(shape->max_size) : std::nullopt;
}

}  // namespace skiff::cel
