#include "api/codec/former_form.h"

#include "api/codec.h"
#include "api/object.h"
#include "api/wire.h"

namespace skiff::api {

std::optional<std::string> FromFormerForm(const Type& type, std::string_view stored) {
  // No message's bytes start so: a brace would open a group.
  const std::string_view text = wire::Find(stored, meta::v1::Unstructured::kContentFieldNumber).bytes;
  if (type.unstructured() || !text.starts_with("{\"")) return std::nullopt;
  const Result<Json> content = ParseJson(text);
  if (!content.ok() || TextAt(*content, "kind") != type.kind) return std::nullopt;

  JsonObject fitting;
  FieldWarnings lost;
  for (const auto& member : content->get_object()) {
    const JsonObject alone = {{member.key(), member.value()}};
    if (FromJson(type, alone, &lost).ok()) {
      fitting.emplace(member.key(), member.value());
    } else {
      lost.emplace_back(member.key());
    }
  }
  meta::v1::ObjectMeta metadata;
  const std::string_view encoded = MetaView(stored).bytes();
  if (!metadata.ParseFromArray(encoded.data(), static_cast<int>(encoded.size()))) return std::nullopt;
  if (!lost.empty()) (*metadata.mutable_annotations())[kFormerContentAnnotation] = text;
  return WithMetadata(FromJson(type, fitting).value(), metadata);
}

}  // namespace skiff::api
