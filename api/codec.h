#pragma once

#include <string>
#include <string_view>

#include "api/json.h"
#include "api/type.h"
#include "base/result.h"

// Between an object's canonical bytes and the forms in which it travels. Errors are kBadRequest and name the field.
namespace skiff::api {

// Unknown fields are dropped and reported. apiVersion and kind may be left out; if given, they must be the type's.
Result<std::string> FromJson(const Type& type, const Json& json, FieldWarnings* warnings = nullptr);
// A file's text in JSON or YAML, however it was saved: with a byte-order mark, in UTF-16, with CRLF.
Result<std::string> FromJsonText(const Type& type, std::string_view text, FieldWarnings* warnings = nullptr);
Result<std::string> FromYamlText(const Type& type, std::string_view text, FieldWarnings* warnings = nullptr);
// Protobuf from anyone, made canonical.
Result<std::string> FromWire(const Type& type, std::string_view bytes);
// The same inside Kubernetes' envelope.
Result<std::string> FromEnvelope(const Type& type, std::string_view body);

// The items of a list of a built-in kind leave out apiVersion and kind.
enum class TypeFields { kShown, kOmitted };

void AppendJson(std::string& out, const Type& type, std::string_view object, TypeFields fields = TypeFields::kShown);
std::string ToJsonText(const Type& type, std::string_view object);
Json ToJson(const Type& type, std::string_view object);
std::string ToEnvelope(std::string_view api_version, std::string_view kind, std::string_view bytes);

// The canonical bytes of a message that this process built or parsed. Equal messages give equal bytes.
std::string Encode(const Message& message);

// Fatal unless the bytes came from one of the functions above.
void Decode(std::string_view object, Message& into);

template <typename T>
T Decode(std::string_view object) {
  T message;
  Decode(object, message);
  return message;
}

}  // namespace skiff::api
