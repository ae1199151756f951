#include <algorithm>
#include <charconv>
#include <utility>

#include "api/codec.h"
#include "api/codec/byte_buffer.h"
#include "api/json_escapes.h"
#include "api/schema.h"
#include "api/wire_cursor.h"
#include "base/rfc3339.h"
#include "base/text.h"

namespace skiff::api {
namespace {

// Walks canonical bytes beside their schema. Every value is followed by a comma, which Close overwrites.
class WireJsonWriter {
 public:
  WireJsonWriter(size_t expected_size, std::string start) : out_(expected_size, std::move(start)) {}

  std::string Object(const Type& type, std::string_view object, TypeFields fields) {
    out_ += '{';
    if (type.unstructured()) {
      Unstructured(object);
    } else {
      if (fields == TypeFields::kShown && !type.api_version.empty()) TypeMembers(type.api_version, type.kind);
      Members(SchemaOf(*type.prototype), object);
    }
    Close('}');
    return out_.Finish();
  }

 private:
  using Kind = Schema::Kind;
  using Shown = Schema::Shown;

  void Close(char bracket) {
    if (out_.back() == ',') {
      out_.back() = bracket;
    } else {
      out_ += bracket;
    }
  }

  void Name(std::string_view name) {
    char* at = out_.Extend(name.size() + 3);
    *at++ = '"';
    at = CopyBytes(name, at);
    *at++ = '"';
    *at = ':';
  }

  void String(std::string_view text) {
    if (FindJsonEscape(text) == text.size()) {
      char* const at = out_.Extend(text.size() + 2);
      *at = '"';
      *CopyBytes(text, at + 1) = '"';
      return;
    }
    scratch_.clear();
    AppendJsonString(scratch_, text);
    out_ += scratch_;
  }

  void TypeMembers(std::string_view api_version, std::string_view kind) {
    Name("kind");
    String(kind);
    out_ += ',';
    Name("apiVersion");
    String(api_version);
    out_ += ',';
  }

  void Unstructured(std::string_view object) {
    const std::string_view content = wire::Find(object, 2).bytes;
    if (content.size() > 2) {
      out_ += content.substr(1);
      out_.back() = ',';
    }
    Name("metadata");
    Value(*Schema::Metadata(), wire::Find(object, 1));
  }

  void Members(const Schema& schema, std::string_view bytes) {
    wire::Cursor cursor(bytes);
    for (const Schema::Member& member : schema.members) {
      const bool present = cursor.Seek(member.number);
      if (!present && (member.shown == Shown::kIfSet || member.shown == Shown::kIfNonzero)) continue;
      if (member.shown == Shown::kInline) {
        Members(*member.schema, cursor.Take(member.number).bytes);
        continue;
      }
      Name(member.name);
      if (!present && (member.shown == Shown::kOrNull || member.schema->repeated())) {
        out_ += "null";
      } else if (member.schema->repeated()) {
        Repeated(*member.schema, member.number, cursor);
      } else {
        Value(*member.schema, cursor.Take(member.number));
      }
      out_ += ',';
    }
  }

  void Repeated(const Schema& schema, uint32_t number, wire::Cursor& cursor) {
    const bool list = schema.kind == Kind::kList;
    out_ += list ? '[' : '{';
    while (cursor.Seek(number)) {
      wire::Field value = cursor.Take(number);
      if (!list) {
        wire::Cursor entry(value.bytes);
        String(entry.Take(1).bytes);
        out_ += ':';
        value = entry.Take(2);
      }
      Value(*schema.element, value);
      out_ += ',';
    }
    Close(list ? ']' : '}');
  }

  void Value(const Schema& schema, const wire::Field& field) {
    switch (schema.kind) {
      case Kind::kString:
        return String(field.bytes);
      case Kind::kInt32:
      case Kind::kInt64:
        return Integer(field);
      case Kind::kBool:
        out_ += field.integer != 0 ? "true" : "false";
        return;
      case Kind::kBytes:
        return String(EncodeBase64(field.bytes));
      case Kind::kTime:
      case Kind::kMicroTime:
        return Timestamp(field.bytes, schema.kind == Kind::kMicroTime);
      case Kind::kQuantity:
        return String(FirstFieldOr(field.bytes, "0"));
      case Kind::kIntOrString:
        if (wire::Find(field.bytes, 1).integer == 0) return Integer(wire::Find(field.bytes, 2));
        return String(wire::Find(field.bytes, 3).bytes);
      case Kind::kRawJson:
      case Kind::kFieldSet:
        out_ += FirstFieldOr(field.bytes, "null");
        return;
      case Kind::kBareList: {
        wire::Cursor cursor(field.bytes);
        return Repeated(*schema.members[0].schema, 1, cursor);
      }
      default:
        out_ += '{';
        if (!schema.core_kind.empty()) TypeMembers("v1", schema.core_kind);
        Members(schema, field.bytes);
        Close('}');
    }
  }

  static std::string_view FirstFieldOr(std::string_view message, std::string_view fallback) {
    const std::string_view bytes = wire::Find(message, 1).bytes;
    return bytes.empty() ? fallback : bytes;
  }

  void Integer(const wire::Field& field) {
    char digits[20];
    const char* end = std::to_chars(digits, std::end(digits), static_cast<int64_t>(field.integer)).ptr;
    out_ += std::string_view(digits, end);
  }

  void Timestamp(std::string_view bytes, bool microseconds) {
    if (bytes.empty()) {
      out_ += "null";
      return;
    }
    const auto seconds = static_cast<int64_t>(wire::Find(bytes, 1).integer);
    scratch_.clear();
    AppendRfc3339(scratch_, {seconds, static_cast<int32_t>(wire::Find(bytes, 2).integer)}, microseconds ? 6 : 0);
    String(scratch_);
  }

  ByteBuffer out_;
  std::string scratch_;
};

}  // namespace

void AppendJson(std::string& out, const Type& type, std::string_view object, TypeFields fields) {
  out = WireJsonWriter(object.size() * 3 / 2 + 200, std::move(out)).Object(type, object, fields);
}

std::string ToJsonText(const Type& type, std::string_view object) {
  std::string out;
  AppendJson(out, type, object);
  return out;
}

Json ToJson(const Type& type, std::string_view object) { return ParseJson(ToJsonText(type, object)).value(); }

}  // namespace skiff::api
