#include "api/object.h"

#include <algorithm>

#include "api/codec.h"
#include "api/json.h"
#include "api/wire.h"

namespace skiff::api {
namespace {

using meta::v1::ObjectMeta;

constexpr uint32_t kMetadataField = 1;

std::string WithMetadataField(std::string_view object, uint32_t number, std::string_view bytes) {
  return wire::Replace(object, kMetadataField, wire::Replace(MetaView(object).bytes(), number, bytes));
}

JsonObject UnstructuredContent(std::string_view object) {
  Result<Json> content = ParseJson(wire::Dig(object, {meta::v1::Unstructured::kContentFieldNumber}));
  return content.ok() && content->is_object() ? std::move(content->get_object()) : JsonObject();
}

}  // namespace

MetaView::MetaView(std::string_view object) : bytes_(wire::Dig(object, {kMetadataField})) {}

std::string_view MetaView::name() const { return wire::Dig(bytes_, {ObjectMeta::kNameFieldNumber}); }

std::string_view MetaView::namespace_name() const { return wire::Dig(bytes_, {ObjectMeta::kNamespaceFieldNumber}); }

std::string_view MetaView::uid() const { return wire::Dig(bytes_, {ObjectMeta::kUidFieldNumber}); }

std::string_view MetaView::resource_version() const {
  return wire::Dig(bytes_, {ObjectMeta::kResourceVersionFieldNumber});
}

bool MetaView::terminating() const { return wire::Find(bytes_, ObjectMeta::kDeletionTimestampFieldNumber).number != 0; }

std::optional<std::string_view> MetaView::Label(std::string_view key) const {
  constexpr uint32_t kLabels = ObjectMeta::kLabelsFieldNumber;
  wire::Reader reader(bytes_);
  for (wire::Field field; reader.Next(field) && field.number <= kLabels;) {
    if (field.number == kLabels && wire::Dig(field.bytes, {1}) == key) return wire::Dig(field.bytes, {2});
  }
  return std::nullopt;
}

ObjectMeta MetaView::Decode() const { return api::Decode<ObjectMeta>(bytes_); }

const ObjectMeta& MetadataOf(const Message& object) {
  const auto* field = object.GetDescriptor()->FindFieldByNumber(kMetadataField);
  return static_cast<const ObjectMeta&>(object.GetReflection()->GetMessage(object, field));
}

ObjectMeta& MutableMetadataOf(Message& object) {
  const auto* field = object.GetDescriptor()->FindFieldByNumber(kMetadataField);
  return static_cast<ObjectMeta&>(*object.GetReflection()->MutableMessage(&object, field));
}

std::string WithMetadata(std::string_view object, const ObjectMeta& metadata) {
  return wire::Replace(object, kMetadataField, Encode(metadata));
}

std::string WithResourceVersion(std::string_view object, int64_t revision) {
  return WithMetadataField(object, ObjectMeta::kResourceVersionFieldNumber,
                           revision == 0 ? "" : std::to_string(revision));
}

std::string WithIdentity(std::string_view object, std::string_view uid, Time created) {
  return WithMetadataField(WithMetadataField(object, ObjectMeta::kUidFieldNumber, uid),
                           ObjectMeta::kCreationTimestampFieldNumber, Timestamp(created).SerializeAsString());
}

std::string WithoutManagedFields(std::string_view object) {
  return WithMetadataField(object, ObjectMeta::kManagedFieldsFieldNumber, "");
}

std::string WithStatusOf(const Type& type, std::string_view object, std::string_view source) {
  if (type.unstructured()) {
    JsonObject content = UnstructuredContent(object);
    JsonObject from = UnstructuredContent(source);
    if (Json* status = from.if_contains("status")) {
      content["status"] = std::move(*status);
    } else {
      content.erase("status");
    }
    return wire::Replace(object, meta::v1::Unstructured::kContentFieldNumber, SortedJsonText(std::move(content)));
  }
  const auto* status = type.prototype->GetDescriptor()->FindFieldByName("status");
  if (status == nullptr) return std::string(object);
  const auto number = static_cast<uint32_t>(status->number());
  return wire::Replace(object, number, wire::Dig(source, {number}));
}

const meta::v1::OwnerReference* ControllerOf(const ObjectMeta& metadata) {
  for (const meta::v1::OwnerReference& owner : metadata.owner_references()) {
    if (owner.controller()) return &owner;
  }
  return nullptr;
}

std::string_view ValueOf(const StringMap& map, std::string_view key) {
  const auto found = map.find(std::string(key));
  return found == map.end() ? std::string_view() : found->second;
}

meta::v1::Time Timestamp(Time time) {
  meta::v1::Time timestamp;
  timestamp.set_seconds(std::chrono::floor<std::chrono::seconds>(time).time_since_epoch().count());
  return timestamp;
}

Time TimeOf(const meta::v1::Time& timestamp) {
  // The year 2160, which leaves room to add the 68 years that a 32-bit count of seconds can hold.
  constexpr int64_t kLatest = 6'000'000'000;
  return Time(std::chrono::seconds(std::clamp<int64_t>(timestamp.seconds(), 0, kLatest)));
}

}  // namespace skiff::api
