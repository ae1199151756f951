#include "apiserver/custom/rule_shape.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "cel/types.h"

namespace skiff::apiserver {
namespace {

constexpr double kMaxRuleInputBytes = 3 << 20;
// Within a pair of quotes or brackets.
constexpr double kMaxRuleContentBytes = kMaxRuleInputBytes - 2;

cel::Kind RuleKindOf(const StructuralSchema& structure) {
  return cel::KindOfSchemaType(structure.TypeName(), structure.format);
}

bool DeclaresText(const cel::Shape& record, std::string_view name) {
  const auto field = record.fields.find(name);
  return field != record.fields.end() && field->second->kind == cel::Kind::kString;
}

// Of the metadata, a rule may read the names. Unless the schema describes the whole header, none of it counts.
void AddResourceHeader(cel::Shape& resource) {
  cel::ShapePtr& metadata = resource.fields["metadata"];
  if (metadata && DeclaresText(resource, "apiVersion") && DeclaresText(resource, "kind") &&
      DeclaresText(*metadata, "name") && DeclaresText(*metadata, "generateName")) {
    return;
  }
  const cel::ShapePtr text = cel::ShapeOf(cel::Kind::kString, nullptr, kMaxRuleContentBytes);
  resource.fields["apiVersion"] = resource.fields["kind"] = text;
  metadata = std::make_shared<const cel::Shape>(
      cel::Shape{.kind = cel::Kind::kMap, .record = true, .fields = {{"name", text}, {"generateName", text}}});
}

double ShortestTextOf(const StructuralSchema& structure) {
  const cel::Kind kind = RuleKindOf(structure);
  if (kind == cel::Kind::kTimestamp) return structure.format == "date" ? 12 : 21;
  if (kind == cel::Kind::kBool) return 4;
  if (kind == cel::Kind::kDuration) return 3;
  double length = kind == cel::Kind::kInt || kind == cel::Kind::kDouble || kind == cel::Kind::kAny ? 1 : 2;
  const std::set<std::string_view> required(structure.required.begin(), structure.required.end());
  for (const auto& [name, property] : structure.properties) {
    if (!required.contains(name) || property->fallback || property->shape->untyped) continue;
    length += static_cast<double>(name.size()) + property->shortest_text + 4;
  }
  return length;
}

double LongestTextOf(const StructuralSchema& structure) {
  constexpr double kBytesPerCharacter = 4;
  if (structure.length.most)
    return kBytesPerCharacter * static_cast<double>(std::max<int64_t>(0, *structure.length.most));
  if (structure.allowed.empty() || structure.type != StructuralSchema::Type::kString) return kMaxRuleContentBytes;
  size_t longest = 0;
  for (const api::Json& value : structure.allowed) {
    if (value.is_string()) longest = std::max(longest, value.get_string().size());
  }
  return static_cast<double>(longest);
}

// What the schema leaves unbounded, the size of a request bounds.
double LargestSizeOf(const StructuralSchema& structure) {
  const auto bound = [](const StructuralSchema::Span& span, double bytes_each) {
    return span.most ? static_cast<double>(std::max<int64_t>(0, *span.most))
                     : std::floor(kMaxRuleContentBytes / bytes_each);
  };
  switch (RuleKindOf(structure)) {
    case cel::Kind::kList:
      return structure.items ? bound(structure.item_count, structure.items->shortest_text + 1) : 0;
    case cel::Kind::kMap:
      return structure.additional && !structure.additional->shape->untyped
                 ? bound(structure.property_count, structure.additional->shortest_text + 6)
                 : 0;
    case cel::Kind::kAny:
    case cel::Kind::kString:
      return LongestTextOf(structure);
    case cel::Kind::kBytes:
      return bound(structure.length, 1);
    case cel::Kind::kDuration:
    case cel::Kind::kTimestamp:
      return structure.format == "date" ? 12 : 32;
    default:
      return 0;
  }
}

}  // namespace

void DeriveRuleShape(StructuralSchema& structure) {
  cel::Shape shape{.kind = RuleKindOf(structure)};
  const StructuralSchema* element = structure.items ? structure.items.get() : structure.additional.get();
  if (element != nullptr) shape.items = element->shape;
  // With `additionalProperties: true` it is an object like any other, whose further fields no rule can name.
  const bool open_record =
      structure.additional && element->type == StructuralSchema::Type::kAny && !element->preserves_unknown;
  shape.record = shape.kind == cel::Kind::kMap && (!structure.additional || open_record);
  if (cel::IsMapType(shape)) shape.keys = cel::Type(cel::Kind::kString).shape;
  shape.untyped =
      structure.type == StructuralSchema::Type::kAny || (!shape.record && shape.items && shape.items->untyped);
  shape.unordered = structure.list_type != StructuralSchema::ListType::kAtomic;
  shape.list_keys = structure.list_keys;
  for (const auto& [name, property] : structure.properties) shape.fields.emplace(name, property->shape);
  shape.max_size = LargestSizeOf(structure);
  if (structure.resource) AddResourceHeader(shape);
  structure.shape = std::make_shared<const cel::Shape>(std::move(shape));
  structure.shortest_text = ShortestTextOf(structure);
}

double MostOccurrencesOf(const StructuralSchema& structure) {
  return std::floor(kMaxRuleInputBytes / (structure.shortest_text + 1));
}

}  // namespace skiff::apiserver
