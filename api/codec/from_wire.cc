#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include <algorithm>
#include <array>
#include <boost/container/small_vector.hpp>
#include <span>

#include "api/codec.h"
#include "api/codec/canonical_writer.h"
#include "api/codec/reencode.h"
#include "api/managed/field_set.h"
#include "api/quantity.h"
#include "api/text/field_path.h"
#include "api/wire_cursor.h"
#include "base/text.h"

namespace skiff::api {
namespace {

// Bad values are refused from outside. From this process they are repaired or passed on, for validation to name.
enum class WireOrigin { kOutside, kThisProcess };

class WireNormalizer {
 public:
  WireNormalizer(size_t size, WireOrigin origin) : out_(size), origin_(origin) {}

  Result<std::string> Normalize(const Schema& schema, std::string_view bytes) {
    SKIFF_TRY(Members(schema, bytes, FieldPath()));
    return out_.Finish();
  }

  // For what protobuf itself wrote, with its maps sorted.
  std::string Tidy(const Schema& schema, std::string_view bytes, std::string_view like) {
    TidyMembers(schema, bytes, like);
    return out_.Finish();
  }

 private:
  using Kind = Schema::Kind;
  using Fields = boost::container::small_vector<wire::Field, 24>;
  // The occurrences of one field.
  using Run = std::span<const wire::Field>;

  static bool IsVarint(Kind kind) { return kind == Kind::kBool || kind == Kind::kInt32 || kind == Kind::kInt64; }

  static Result<> Split(std::string_view bytes, const FieldPath& path, Fields& fields) {
    wire::Reader reader(bytes);
    for (wire::Field field; reader.Next(field);) fields.push_back(field);
    if (reader.malformed()) return path.Refuse("malformed protobuf");
    return {};
  }

  // The first three fields of a message of scalars, by number. The last occurrence of each wins.
  using Parts = std::array<wire::Field, 4>;

  static Result<Parts> PartsOf(std::string_view bytes, const FieldPath& path) {
    Parts parts;
    wire::Reader reader(bytes);
    for (wire::Field field; reader.Next(field);) {
      if (field.number < parts.size()) parts[field.number] = field;
    }
    if (reader.malformed()) return path.Refuse("malformed protobuf");
    return parts;
  }

  static Result<> CheckEncoding(Kind kind, const wire::Field& field, const FieldPath& path) {
    const wire::Encoding expected = IsVarint(kind) ? wire::Encoding::kVarint : wire::Encoding::kDelimited;
    if (field.number != 0 && field.encoding != expected) return path.Refuse("wrong protobuf wire type");
    return {};
  }

  // Such fields are in order and mostly canonical already; one that is the same in `like` surely is.
  void TidyMembers(const Schema& schema, std::string_view bytes, std::string_view like) {
    wire::Reader reader(bytes);
    wire::Cursor known(like);
    for (wire::Field field; reader.Next(field);) {
      const Schema::Member* member = schema.Numbered(field.number);
      if (member == nullptr) continue;
      const bool list = member->schema->kind == Kind::kList;
      const Schema& shape = list ? *member->schema->element : *member->schema;
      if (!list && !CheckEncoding(shape.kind, field, FieldPath()).ok()) continue;
      const wire::Field counterpart = known.Take(field.number);
      if (field.whole == counterpart.whole || IsPlainScalar(shape, field)) {
        out_.Copy(field.whole);
      } else if (shape.kind == Kind::kObject && !shape.repeated()) {
        const auto opened = out_.Open(field.number);
        TidyMembers(shape, field.bytes, counterpart.bytes);
        out_.Close(opened, list ? Zero::kKept : ZeroOf(*member));
      } else {
        Member(*member, Run(&field, 1), FieldPath()).value();
      }
    }
  }

  // A number, valid text, or a map's entry of text that is short enough for its sizes to pass as ASCII too.
  static bool IsPlainScalar(const Schema& shape, const wire::Field& field) {
    if (field.encoding == wire::Encoding::kVarint) return IsVarint(shape.kind);
    if (shape.repeated())
      return shape.element->kind == Kind::kString && field.bytes.size() < 0x80 && IsUtf8(field.bytes);
    return shape.kind == Kind::kString && IsUtf8(field.bytes);
  }

  Result<> Members(const Schema& schema, std::string_view bytes, const FieldPath& path) {
    Fields fields;
    SKIFF_TRY(Split(bytes, path, fields));
    if (!std::ranges::is_sorted(fields, {}, &wire::Field::number)) {
      std::ranges::stable_sort(fields, {}, &wire::Field::number);
    }
    for (size_t first = 0, end = 0; first < fields.size(); first = end) {
      while (end < fields.size() && fields[end].number == fields[first].number) ++end;
      const Schema::Member* member = schema.Numbered(fields[first].number);
      if (member == nullptr) continue;
      const FieldPath here = member->shown == Schema::Shown::kInline ? path : path.Key(member->name);
      SKIFF_TRY(Member(*member, Run(&fields[first], end - first), here));
    }
    return {};
  }

  Result<> Member(const Schema::Member& member, Run run, const FieldPath& path) {
    const Schema& schema = *member.schema;
    if (schema.kind == Kind::kList) return List(*schema.element, member.number, run, path);
    for (const wire::Field& field : run) SKIFF_TRY(CheckEncoding(schema.kind, field, path));
    if (schema.repeated()) return Map(*schema.element, member.number, run, path);
    const Zero zero = ZeroOf(member);
    if (run.size() == 1 || schema.message_name.empty()) return Value(schema, member.number, run.back(), path, zero);
    // A message that occurs more than once is the merger of its occurrences.
    std::string merged;
    for (const wire::Field& field : run) merged += field.bytes;
    return Value(schema, member.number, {.bytes = merged}, path, zero);
  }

  Result<> List(const Schema& element, uint32_t number, Run run, const FieldPath& path) {
    size_t index = 0;
    for (const wire::Field& field : run) {
      if (IsVarint(element.kind) && field.encoding == wire::Encoding::kDelimited) {
        SKIFF_TRY(Packed(element, number, field.bytes, path));
        continue;
      }
      SKIFF_TRY(CheckEncoding(element.kind, field, path));
      SKIFF_TRY(Value(element, number, field, path.Index(index++), Zero::kKept));
    }
    return {};
  }

  Result<> Packed(const Schema& element, uint32_t number, std::string_view bytes, const FieldPath& path) {
    uint64_t integer = 0;
    int shift = 0;
    for (const char byte : bytes) {
      if (shift >= 64) break;
      integer |= uint64_t{byte & 0x7fU} << shift;
      shift = (byte & 0x80) != 0 ? shift + 7 : 0;
      if (shift == 0) SKIFF_TRY(Value(element, number, {.integer = std::exchange(integer, 0)}, path, Zero::kKept));
    }
    if (shift != 0) return path.Refuse("malformed protobuf");
    return {};
  }

  Result<> Map(const Schema& element, uint32_t number, Run run, const FieldPath& path) {
    using Entry = std::pair<std::string_view, wire::Field>;
    boost::container::small_vector<Entry, 8> entries;
    for (const wire::Field& field : run) {
      const Parts parts = SKIFF_TRY(PartsOf(field.bytes, path));
      SKIFF_TRY(CheckEncoding(Kind::kString, parts[1], path));
      SKIFF_TRY(CheckEncoding(element.kind, parts[2], path));
      entries.emplace_back(parts[1].bytes, parts[2]);
    }
    if (!std::ranges::is_sorted(entries, {}, &Entry::first)) std::ranges::stable_sort(entries, {}, &Entry::first);
    for (size_t index = 0; index < entries.size(); ++index) {
      const auto& [key, value] = entries[index];
      if (index + 1 < entries.size() && entries[index + 1].first == key) continue;
      const auto opened = out_.Open(number);
      SKIFF_TRY(Text(1, key, path, Zero::kKept));
      SKIFF_TRY(Value(element, 2, value, path.Key(key), Zero::kKept));
      out_.Close(opened, Zero::kKept);
    }
    return {};
  }

  Result<> Value(const Schema& schema, uint32_t number, const wire::Field& field, const FieldPath& path, Zero zero) {
    switch (schema.kind) {
      case Kind::kString:
        return Text(number, field.bytes, path, zero);
      case Kind::kBytes:
        out_.Text(number, field.bytes, zero);
        return {};
      case Kind::kBool:
        out_.Integer(number, field.integer != 0, zero);
        return {};
      case Kind::kInt32:
        out_.Integer(number, static_cast<int32_t>(field.integer), zero);
        return {};
      case Kind::kInt64:
        out_.Integer(number, static_cast<int64_t>(field.integer), zero);
        return {};
      default:
        const auto opened = out_.Open(number);
        const bool plain = schema.kind == Kind::kObject || schema.kind == Kind::kBareList;
        SKIFF_TRY(plain ? Members(schema, field.bytes, path) : Special(schema.kind, field.bytes, path, zero));
        out_.Close(opened, zero);
        return {};
    }
  }

  Result<> Text(uint32_t number, std::string_view text, const FieldPath& path, Zero zero) {
    if (IsUtf8(text)) {
      out_.Text(number, text, zero);
      return {};
    }
    if (origin_ == WireOrigin::kOutside) return path.Refuse("the string is not valid UTF-8");
    out_.Text(number, WellFormed(text), zero);
    return {};
  }

  // The fields of a message with a JSON form of its own.
  Result<> Special(Kind kind, std::string_view bytes, const FieldPath& path, Zero zero) {
    const Parts parts = SKIFF_TRY(PartsOf(bytes, path));
    switch (kind) {
      case Kind::kQuantity:
        return Quantity(parts[1].bytes.empty() ? "0" : parts[1].bytes, path, zero);
      case Kind::kIntOrString:
        if (parts[1].integer == 0) {
          out_.IntOrStringFields(static_cast<int32_t>(parts[2].integer));
          return {};
        }
        out_.IntOrStringFields("");
        return Text(3, parts[3].bytes, path, Zero::kDropped);
      case Kind::kRawJson:
      case Kind::kFieldSet:
        return Embedded(kind, parts[1].bytes, path);
      default:
        const Instant instant = {static_cast<int64_t>(parts[1].integer), static_cast<int32_t>(parts[2].integer)};
        if (instant.in_range()) {
          if (!bytes.empty()) out_.TimeFields(kind, instant);
        } else if (origin_ == WireOrigin::kOutside) {
          return path.Refuse("the time is out of range");
        }
        return {};
    }
  }

  Result<> Quantity(std::string_view text, const FieldPath& path, Zero zero) {
    const Result<std::string> canonical = CanonicalQuantity(text);
    if (canonical.ok()) {
      out_.QuantityField(*canonical, zero);
      return {};
    }
    if (origin_ == WireOrigin::kOutside) return path.Refuse(canonical.error().message);
    return Text(1, text, path, Zero::kKept);
  }

  // A RawExtension keeps its spelling, since controllers compare those bytes with their own. Only line breaks go, which
  // would split a watch's one event to a line.
  Result<> Embedded(Kind kind, std::string_view text, const FieldPath& path) {
    if (text.empty() || origin_ == WireOrigin::kThisProcess || (kind == Kind::kFieldSet && FieldSet::IsValid(text))) {
      out_.Text(1, text, Zero::kDropped);
      return {};
    }
    const Result<Json> json = ParseJson(text);
    if (!json.ok()) return path.Refuse(json.error().message);
    if (JsonDepth(*json) > kMaxEmbeddedDepth) return path.Refuse("nested too deeply");
    if (json->is_null()) return {};
    const bool respelt = kind == Kind::kFieldSet || text.find_first_of("\r\n") != std::string_view::npos;
    out_.Text(1, respelt ? std::string_view(SortedJsonText(*json)) : text, Zero::kDropped);
    return {};
  }

  CanonicalWriter out_;
  WireOrigin origin_;
};

}  // namespace

Result<std::string> FromWire(const Type& type, std::string_view bytes) {
  std::string object =
      SKIFF_TRY(WireNormalizer(bytes.size(), WireOrigin::kOutside).Normalize(SchemaOf(*type.prototype), bytes));
  if (!type.unstructured()) return object;
  const std::string_view content = wire::Find(object, 2).bytes;
  const Json json = SKIFF_TRY(ParseJson(content.empty() ? "{}" : content));
  const std::string checked = SKIFF_TRY(FromJson(type, json));
  return wire::Replace(object, 2, wire::Find(checked, 2).bytes);
}

std::string Encode(const Message& message) { return Reencode(message, {}); }

std::string Reencode(const Message& message, std::string_view like) {
  std::string bytes(message.ByteSizeLong(), '\0');
  if (!bytes.empty()) {
    google::protobuf::io::ArrayOutputStream array(bytes.data(), static_cast<int>(bytes.size()));
    google::protobuf::io::CodedOutputStream stream(&array);
    stream.SetSerializationDeterministic(true);
    message.SerializeWithCachedSizes(&stream);
  }
  return WireNormalizer(bytes.size(), WireOrigin::kThisProcess).Tidy(SchemaOf(message), bytes, like);
}

void Decode(std::string_view object, Message& into) {
  if (!into.ParseFromArray(object.data(), static_cast<int>(object.size()))) {
    Fatal(fmt::format("the bytes of a {} are not canonical", into.GetTypeName()));
  }
}

}  // namespace skiff::api
