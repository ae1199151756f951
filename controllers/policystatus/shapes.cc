#include "controllers/policystatus/shapes.h"

#include <memory>
#include <utility>

#include "api/schema.h"
#include "cel/types.h"

namespace skiff::controllers {
namespace {

// A collection of what has no type has none either.
cel::ShapePtr CollectionShape(cel::Kind kind, cel::ShapePtr items) {
  const bool untyped = items->untyped;
  return std::make_shared<const cel::Shape>(cel::Shape{
      .kind = kind, .items = std::move(items), .keys = cel::Type(cel::Kind::kString).shape, .untyped = untyped});
}

cel::ShapePtr UntypedShape() { return std::make_shared<const cel::Shape>(cel::Shape{.untyped = true}); }

cel::ShapePtr ShapeOfMessagePart(const api::Schema& schema, bool is_resource = false);

cel::ShapePtr RecordShapeFrom(cel::Shape record, bool is_resource) {
  record.kind = cel::Kind::kMap;
  record.record = true;
  if (is_resource) {
    record.fields["apiVersion"] = record.fields["kind"] = cel::Type(cel::Kind::kString).shape;
    record.fields["metadata"] = ShapeOfMessagePart(*api::Schema::Metadata());
  }
  return std::make_shared<const cel::Shape>(std::move(record));
}

void AddMemberShapes(const api::Schema& message, cel::Shape& record) {
  for (const api::Schema::Member& member : message.members) {
    if (member.shown == api::Schema::Shown::kInline) {
      AddMemberShapes(*member.schema, record);
    } else {
      record.fields[member.name] = ShapeOfMessagePart(*member.schema);
    }
  }
}

cel::ShapePtr ShapeOfMessagePart(const api::Schema& schema, bool is_resource) {
  using enum api::Schema::Kind;
  switch (schema.kind) {
    case kBool:
      return cel::ShapeOf(cel::Kind::kBool);
    case kInt32:
    case kInt64:
      return cel::ShapeOf(cel::Kind::kInt);
    case kString:
      return cel::ShapeOf(cel::Kind::kString);
    case kBytes:
      return cel::ShapeOf(cel::Kind::kBytes);
    case kTime:
    case kMicroTime:
      return cel::ShapeOf(cel::Kind::kTimestamp);
    case kQuantity:  // Its OpenAPI schema has no one type, so Kubernetes warns of any use of `resources.limits`.
      return UntypedShape();
    case kBareList:
      return ShapeOfMessagePart(*schema.members[0].schema);
    case kList:
      return CollectionShape(cel::Kind::kList, ShapeOfMessagePart(*schema.element));
    case kObject:
    case kRawJson:
    case kFieldSet: {
      if (schema.element) return CollectionShape(cel::Kind::kMap, ShapeOfMessagePart(*schema.element));
      cel::Shape record;
      AddMemberShapes(schema, record);
      return RecordShapeFrom(std::move(record), is_resource);
    }
    default:
      return cel::DynShape();
  }
}

cel::ShapePtr ShapeOfSchemaPart(const api::Json& schema, bool is_root) {
  if (api::FlagAt(schema, "x-kubernetes-int-or-string")) return cel::DynShape();
  const cel::Kind kind = cel::KindOfSchemaType(api::TextAt(schema, "type"), api::TextAt(schema, "format"));
  if (kind == cel::Kind::kAny) return UntypedShape();
  if (kind != cel::Kind::kList && kind != cel::Kind::kMap) return cel::ShapeOf(kind);
  const api::Json* element = api::Find(schema, kind == cel::Kind::kList ? "items" : "additionalProperties");
  if (element != nullptr && element->is_object()) return CollectionShape(kind, ShapeOfSchemaPart(*element, false));
  cel::Shape record;
  if (const api::Json* properties = api::Find(schema, "properties"); properties != nullptr && properties->is_object()) {
    for (const auto& property : properties->get_object()) {
      record.fields.emplace(property.key(), ShapeOfSchemaPart(property.value(), false));
    }
  }
  return RecordShapeFrom(std::move(record), is_root || api::FlagAt(schema, "x-kubernetes-embedded-resource"));
}

}  // namespace

cel::ShapePtr ShapeOfBuiltinType(const api::Type& type) {
  return type.unstructured() ? nullptr : ShapeOfMessagePart(api::SchemaOf(*type.prototype), true);
}

cel::ShapePtr ShapeOfDefinedType(const api::Json& schema) { return ShapeOfSchemaPart(schema, true); }

}  // namespace skiff::controllers
