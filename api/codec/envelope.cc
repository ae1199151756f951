#include "api/codec.h"
#include "api/text/field_path.h"
#include "api/wire.h"
#include "base/text.h"

namespace skiff::api {
namespace {

constexpr std::string_view kEnvelopeMagic("k8s\0", 4);

Result<> CheckEnvelopeField(std::string_view name, std::string_view given, std::string_view expected) {
  if (given.empty() || given == expected) return {};
  return FieldPath().Key(name).Refuse(
      fmt::format("\"{}\" does not match the expected \"{}\"", WellFormed(given), expected));
}

}  // namespace

Result<std::string> FromEnvelope(const Type& type, std::string_view body) {
  if (!body.starts_with(kEnvelopeMagic)) return Fail(Reason::kBadRequest, "a protobuf body must start with k8s\\0");
  std::string_view type_meta;
  std::string_view raw;
  wire::Reader reader(body.substr(kEnvelopeMagic.size()));
  for (wire::Field field; reader.Next(field);) {
    if (field.number == 1) type_meta = field.bytes;
    if (field.number == 2) raw = field.bytes;
  }
  if (reader.malformed()) return Fail(Reason::kBadRequest, "malformed protobuf envelope");
  SKIFF_TRY(CheckEnvelopeField("kind", wire::Find(type_meta, 2).bytes, type.kind));
  // Clients label their options with the version of whatever they are about.
  if (!type.kind.ends_with("Options")) {
    SKIFF_TRY(CheckEnvelopeField("apiVersion", wire::Find(type_meta, 1).bytes, type.api_version));
  }
  return FromWire(type, raw);
}

std::string ToEnvelope(std::string_view api_version, std::string_view kind, std::string_view bytes) {
  std::string type_meta;
  wire::AppendDelimited(type_meta, 1, api_version);
  wire::AppendDelimited(type_meta, 2, kind);
  std::string out;
  out.reserve(type_meta.size() + bytes.size() + 16);
  out += kEnvelopeMagic;
  wire::AppendDelimited(out, 1, type_meta);
  wire::AppendDelimited(out, 2, bytes);
  return out;
}

}  // namespace skiff::api
