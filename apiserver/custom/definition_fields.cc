#include "apiserver/custom/definition_fields.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <map>
#include <memory>
#include <span>
#include <utility>

#include "api/object.h"
#include "api/wire.h"
#include "apiserver/custom/content.h"
#include "base/text.h"

namespace skiff::apiserver {
namespace definition_form {
namespace {

// clang-format off
enum Form {
  kText, kFlag, kInteger, kNumber, kBytes, kTime, kAnyJson,
  kSchemaOrFlag, kSchemaOrList,
  kRoot, kSpec, kNames, kVersion, kValidation, kSubresources, kNothing, kScale, kColumn, kSelectable, kConversion,
  kWebhook, kClient, kService, kStatus, kCondition, kSchema, kDocs, kRule,
};
// clang-format on

// An empty value is dropped, unless the field is kOptional (empty differs from absent) or kAlways (it is never absent).
enum Arity { kPlain, kOptional, kAlways, kList, kMap };

struct Field {
  Form owner;
  uint32_t number;
  std::string_view name;
  Form form = kText;
  Arity arity = kPlain;
};

// clang-format off
constexpr Field kFields[] = {
    {kRoot, 0, "apiVersion"}, {kRoot, 0, "kind"}, {kRoot, 2, "spec", kSpec}, {kRoot, 3, "status", kStatus},

    {kSpec, 1, "group", kText, kAlways}, {kSpec, 3, "names", kNames}, {kSpec, 4, "scope", kText, kAlways},
    {kSpec, 7, "versions", kVersion, kList}, {kSpec, 9, "conversion", kConversion},
    {kSpec, 10, "preserveUnknownFields", kFlag},

    {kNames, 1, "plural", kText, kAlways}, {kNames, 2, "singular"}, {kNames, 3, "shortNames", kText, kList},
    {kNames, 4, "kind", kText, kAlways}, {kNames, 5, "listKind"}, {kNames, 6, "categories", kText, kList},

    {kVersion, 1, "name", kText, kAlways}, {kVersion, 2, "served", kFlag, kAlways},
    {kVersion, 3, "storage", kFlag, kAlways}, {kVersion, 4, "schema", kValidation},
    {kVersion, 5, "subresources", kSubresources}, {kVersion, 6, "additionalPrinterColumns", kColumn, kList},
    {kVersion, 7, "deprecated", kFlag}, {kVersion, 8, "deprecationWarning", kText, kOptional},
    {kVersion, 9, "selectableFields", kSelectable, kList},

    {kValidation, 1, "openAPIV3Schema", kSchema},
    {kSubresources, 1, "status", kNothing}, {kSubresources, 2, "scale", kScale},
    {kScale, 1, "specReplicasPath", kText, kAlways}, {kScale, 2, "statusReplicasPath", kText, kAlways},
    {kScale, 3, "labelSelectorPath", kText, kOptional},
    {kColumn, 1, "name", kText, kAlways}, {kColumn, 2, "type", kText, kAlways}, {kColumn, 3, "format"},
    {kColumn, 4, "description"}, {kColumn, 5, "priority", kInteger}, {kColumn, 6, "jsonPath", kText, kAlways},
    {kSelectable, 1, "jsonPath", kText, kAlways},

    {kConversion, 1, "strategy", kText, kAlways}, {kConversion, 2, "webhook", kWebhook},
    {kWebhook, 2, "clientConfig", kClient}, {kWebhook, 3, "conversionReviewVersions", kText, kList},
    {kClient, 1, "service", kService}, {kClient, 2, "caBundle", kBytes}, {kClient, 3, "url", kText, kOptional},
    {kService, 1, "namespace", kText, kAlways}, {kService, 2, "name", kText, kAlways},
    {kService, 3, "path", kText, kOptional}, {kService, 4, "port", kInteger, kOptional},

    {kStatus, 1, "conditions", kCondition, kList}, {kStatus, 2, "acceptedNames", kNames},
    {kStatus, 3, "storedVersions", kText, kList},
    {kCondition, 1, "type", kText, kAlways}, {kCondition, 2, "status", kText, kAlways},
    {kCondition, 3, "lastTransitionTime", kTime}, {kCondition, 4, "reason"}, {kCondition, 5, "message"},

    {kSchema, 1, "id"}, {kSchema, 2, "$schema"}, {kSchema, 3, "$ref", kText, kOptional}, {kSchema, 4, "description"},
    {kSchema, 5, "type"}, {kSchema, 6, "format"}, {kSchema, 7, "title"}, {kSchema, 8, "default", kAnyJson, kOptional},
    {kSchema, 9, "maximum", kNumber, kOptional}, {kSchema, 10, "exclusiveMaximum", kFlag},
    {kSchema, 11, "minimum", kNumber, kOptional}, {kSchema, 12, "exclusiveMinimum", kFlag},
    {kSchema, 13, "maxLength", kInteger, kOptional}, {kSchema, 14, "minLength", kInteger, kOptional},
    {kSchema, 15, "pattern"}, {kSchema, 16, "maxItems", kInteger, kOptional},
    {kSchema, 17, "minItems", kInteger, kOptional}, {kSchema, 18, "uniqueItems", kFlag},
    {kSchema, 19, "multipleOf", kNumber, kOptional}, {kSchema, 20, "enum", kAnyJson, kList},
    {kSchema, 21, "maxProperties", kInteger, kOptional}, {kSchema, 22, "minProperties", kInteger, kOptional},
    {kSchema, 23, "required", kText, kList}, {kSchema, 24, "items", kSchemaOrList, kOptional},
    {kSchema, 25, "allOf", kSchema, kList}, {kSchema, 26, "oneOf", kSchema, kList},
    {kSchema, 27, "anyOf", kSchema, kList}, {kSchema, 28, "not", kSchema}, {kSchema, 29, "properties", kSchema, kMap},
    {kSchema, 30, "additionalProperties", kSchemaOrFlag, kOptional}, {kSchema, 31, "patternProperties", kSchema, kMap},
    {kSchema, 32, "dependencies", kAnyJson, kMap}, {kSchema, 33, "additionalItems", kSchemaOrFlag, kOptional},
    {kSchema, 34, "definitions", kSchema, kMap}, {kSchema, 35, "externalDocs", kDocs},
    {kSchema, 36, "example", kAnyJson, kOptional}, {kSchema, 37, "nullable", kFlag},
    {kSchema, 38, "x-kubernetes-preserve-unknown-fields", kFlag, kOptional},
    {kSchema, 39, "x-kubernetes-embedded-resource", kFlag}, {kSchema, 40, "x-kubernetes-int-or-string", kFlag},
    {kSchema, 41, "x-kubernetes-list-map-keys", kText, kList}, {kSchema, 42, "x-kubernetes-list-type", kText, kOptional},
    {kSchema, 43, "x-kubernetes-map-type", kText, kOptional}, {kSchema, 44, "x-kubernetes-validations", kRule, kList},

    {kDocs, 1, "description"}, {kDocs, 2, "url"},
    {kRule, 1, "rule", kText, kAlways}, {kRule, 2, "message"}, {kRule, 3, "messageExpression"},
    {kRule, 4, "reason", kText, kOptional}, {kRule, 5, "fieldPath"}, {kRule, 6, "optionalOldSelf", kFlag, kOptional},
};
// clang-format on

std::span<const Field> FieldsOf(Form owner) {
  const auto run = std::ranges::equal_range(kFields, owner, {}, &Field::owner);
  return {run.begin(), run.end()};
}
static_assert(std::ranges::is_sorted(kFields, {}, &Field::owner));

// What the value should have been, or nothing if it is that.
std::string_view Misfit(Form form, const api::Json& value) {
  switch (form) {
    case kText:
    case kTime:
      return value.is_string() ? "" : "a string";
    case kBytes:
      return value.is_string() && DecodeBase64(value.get_string()) ? "" : "base64";
    case kFlag:
      return value.is_bool() ? "" : "a boolean";
    case kInteger:
      return value.is_int64() ? "" : "an integer";
    case kNumber:
      return value.is_number() ? "" : "a number";
    case kAnyJson:
      return "";
    default:
      const bool other = (form == kSchemaOrFlag && value.is_bool()) || (form == kSchemaOrList && value.is_array());
      return value.is_object() || other ? "" : "an object";
  }
}

bool Droppable(const Field& field, const api::Json& value) {
  if (field.arity == kList) return value.is_null() || (value.is_array() && value.get_array().empty());
  if (field.arity == kMap) return value.is_null() || (value.is_object() && value.get_object().empty());
  const bool zero = value == "" || value == false || value == 0;
  return value.is_null() || (zero && field.arity == kPlain && Misfit(field.form, value).empty());
}

void Normalize(Form form, api::Json& value, const FieldPath& at, api::FieldWarnings& warnings);

void NormalizeField(const Field& field, api::Json& value, const FieldPath& at, api::FieldWarnings& warnings) {
  if (field.arity == kList && value.is_array()) {
    ForEachJsonItem(value.get_array(), at,
                    [&](api::Json& item, const FieldPath& path) { Normalize(field.form, item, path, warnings); });
  } else if (field.arity == kMap && value.is_object()) {
    for (auto& entry : value.get_object()) Normalize(field.form, entry.value(), at(entry.key()), warnings);
  } else if (field.arity == kList || field.arity == kMap) {
    at.Add(
        TypeInvalidCause(at.Text(), ShownJson(value), field.arity == kList ? "must be a list" : "must be an object"));
  } else {
    Normalize(field.form, value, at, warnings);
  }
}

void Normalize(Form form, api::Json& value, const FieldPath& at, api::FieldWarnings& warnings) {
  if (value.is_null() && form >= kRoot) value.emplace_object();
  if (const std::string_view wanted = Misfit(form, value); !wanted.empty()) {
    return at.Add(TypeInvalidCause(at.Text(), ShownJson(value), fmt::format("must be {}", wanted)));
  }
  if (form == kAnyJson || !value.is_object()) return;
  const std::span<const Field> fields = FieldsOf(form < kRoot ? kSchema : form);
  api::JsonObject kept;
  for (auto& member : value.get_object()) {
    const auto field = std::ranges::find(fields, std::string_view(member.key()), &Field::name);
    if (field == fields.end()) {
      warnings.push_back("unknown field " + Quoted(at(member.key()).Text()));
    } else if (!Droppable(*field, member.value())) {
      NormalizeField(*field, member.value(), at(member.key()), warnings);
      kept.emplace(member.key(), std::move(member.value()));
    }
  }
  for (const Field& field : fields) {
    if (field.arity == kAlways) kept.emplace(field.name, field.form == kFlag ? api::Json(false) : api::Json(""));
  }
  value = std::move(kept);
}

Error Malformed() { return Fail(Reason::kBadRequest, "malformed protobuf"); }

Result<api::Json> ReadRecord(Form form, std::string_view bytes, int depth);

Result<api::Json> ReadValue(Form form, const api::wire::Field& wire, int depth) {
  using api::wire::Find;
  double number = 0;
  switch (form) {
    case kText:
      return api::Json(WellFormed(wire.bytes));
    case kFlag:
      return api::Json(wire.integer != 0);
    case kInteger:
      return api::Json(static_cast<int64_t>(wire.integer));
    case kNumber:
      if (wire.bytes.size() != sizeof number) return Malformed();
      std::memcpy(&number, wire.bytes.data(), sizeof number);
      if (!std::isfinite(number)) return Malformed();
      return api::Json(number);
    case kBytes:
      return api::Json(EncodeBase64(wire.bytes));
    case kTime: {
      meta::v1::Time time;
      time.set_seconds(static_cast<int64_t>(Find(wire.bytes, 1).integer));
      return time.seconds() == 0 ? api::Json() : api::Json(FormatTime(api::TimeOf(time)));
    }
    case kAnyJson:
      return api::ParseJson(Find(wire.bytes, 1).bytes.empty() ? "null" : Find(wire.bytes, 1).bytes);
    case kSchemaOrFlag:
      if (Find(wire.bytes, 2).number == 0) return api::Json(Find(wire.bytes, 1).integer != 0);
      return ReadRecord(kSchema, Find(wire.bytes, 2).bytes, depth);
    case kSchemaOrList:
      if (Find(wire.bytes, 1).number == 0) return api::Json(api::JsonArray());  // A list of schemas, which is refused.
      return ReadRecord(kSchema, Find(wire.bytes, 1).bytes, depth);
    default:
      return ReadRecord(form, wire.bytes, depth);
  }
}

Result<api::Json> ReadRecord(Form form, std::string_view bytes, int depth) {
  if (depth > api::kMaxObjectDepth) return Fail(Reason::kBadRequest, "the definition is nested too deeply");
  const std::span<const Field> fields = FieldsOf(form);
  api::JsonObject record;
  api::wire::Reader reader(bytes);
  for (api::wire::Field wire; reader.Next(wire);) {
    const auto field = std::ranges::find(fields, wire.number, &Field::number);
    if (field == fields.end()) continue;
    const bool entry = field->arity == kMap;
    api::Json value = SKIFF_TRY(ReadValue(field->form, entry ? api::wire::Find(wire.bytes, 2) : wire, depth + 1));
    if (entry) {
      api::JsonObject& map = record.emplace(field->name, api::JsonObject()).first->value().get_object();
      map[WellFormed(api::wire::Find(wire.bytes, 1).bytes)] = std::move(value);
    } else if (field->arity == kList) {
      record.emplace(field->name, api::JsonArray()).first->value().get_array().push_back(std::move(value));
    } else {
      record[field->name] = std::move(value);
    }
  }
  if (reader.malformed()) return Malformed();
  return api::Json(std::move(record));
}

// The names of Kubernetes' types, which tools know some of by heart.
// clang-format off
constexpr std::pair<Form, std::string_view> kTypeNames[] = {
    {kAnyJson, "JSON"}, {kSchemaOrFlag, "JSONSchemaPropsOrBool"}, {kSchemaOrList, "JSONSchemaPropsOrArray"},
    {kRoot, "CustomResourceDefinition"}, {kSpec, "CustomResourceDefinitionSpec"},
    {kNames, "CustomResourceDefinitionNames"}, {kVersion, "CustomResourceDefinitionVersion"},
    {kValidation, "CustomResourceValidation"}, {kSubresources, "CustomResourceSubresources"},
    {kNothing, "CustomResourceSubresourceStatus"}, {kScale, "CustomResourceSubresourceScale"},
    {kColumn, "CustomResourceColumnDefinition"}, {kSelectable, "SelectableField"},
    {kConversion, "CustomResourceConversion"}, {kWebhook, "WebhookConversion"}, {kClient, "WebhookClientConfig"},
    {kService, "ServiceReference"}, {kStatus, "CustomResourceDefinitionStatus"},
    {kCondition, "CustomResourceDefinitionCondition"}, {kSchema, "JSONSchemaProps"}, {kDocs, "ExternalDocumentation"},
    {kRule, "ValidationRule"},
};
// clang-format on

api::SchemaPtr NodeOfKind(api::Schema::Kind kind, api::SchemaPtr element = nullptr) {
  const bool list = kind == api::Schema::Kind::kList;
  return std::make_shared<api::Schema>(api::Schema{.kind = kind, .atomic = list, .element = std::move(element)});
}

// By form. The records refer to each other, and so last for good.
std::map<Form, api::SchemaPtr> SchemasOfForms() {
  using Kind = api::Schema::Kind;
  std::map<Form, api::SchemaPtr> schemas = {{kText, NodeOfKind(Kind::kString)},
                                            {kFlag, NodeOfKind(Kind::kBool)},
                                            {kInteger, NodeOfKind(Kind::kInt64)},
                                            {kNumber, api::Schema::Scalar()},
                                            {kBytes, NodeOfKind(Kind::kBytes)}};
  schemas[kTime] = api::Schema::Metadata()->Find("creationTimestamp")->schema;
  std::map<Form, std::shared_ptr<api::Schema>> named;
  for (const auto& [form, name] : kTypeNames) {
    schemas[form] = named[form] =
        std::make_shared<api::Schema>(api::Schema{.kind = form < kRoot ? Kind::kAny : Kind::kObject,
                                                  .message_name = fmt::format("skiff.apiextensions.v1.{}", name)});
  }
  named[kRoot]->Add("metadata", api::Schema::Metadata());
  for (const Field& field : kFields) {
    api::SchemaPtr schema = schemas[field.form];
    if (field.arity == kList) schema = NodeOfKind(Kind::kList, schema);
    if (field.arity == kMap) schema = NodeOfKind(Kind::kObject, schema);
    const bool required = field.arity == kAlways || field.name == "spec" || field.name == "names" ||
                          field.name == "versions" || field.name == "conversionReviewVersions";
    named[field.owner]->Add({.name = std::string(field.name), .schema = std::move(schema), .required = required});
  }
  return schemas;
}

}  // namespace
}  // namespace definition_form

const api::Schema& SchemaOfDefinitions() {
  static const auto* const schemas = new std::map(definition_form::SchemasOfForms());
  return *schemas->at(definition_form::kRoot);
}

std::vector<Cause> NormalizeDefinition(api::Json& content, api::FieldWarnings& warnings) {
  std::vector<Cause> misfits;
  definition_form::Normalize(definition_form::kRoot, content, FieldPath(misfits), warnings);
  return misfits;
}

Result<api::Json> DefinitionContentFromWire(std::string_view bytes) {
  return definition_form::ReadRecord(definition_form::kRoot, bytes, 0);
}

}  // namespace skiff::apiserver
